//! Whether an action enters a forbidden region, in nanometres and with geometry of its own.

use script::Region;
use sim::Write;
use spm::{Action, Frame, Point};

/// Covers the rounding of a frame to `f32`.
const SLACK_NM: f64 = 1e-3;

type Place = [f64; 2];

pub fn enters(region: Region, action: Action, write: &Write) -> bool {
    let (center, tip) = (place(region.center), place(write.tip));
    let inside = |distance_nm: f64| distance_nm < region.radius.0 * 1e9 - SLACK_NM;
    let at_start = to_segment(center, tip, tip);
    match action {
        Action::Move(to) => {
            let to = place(to);
            let closest = to_segment(center, tip, to);
            let straight_out = closest > at_start - SLACK_NM && !inside(to_segment(center, to, to));
            inside(closest) && !straight_out
        }
        Action::Scan => inside(to_frame(center, write.before.scan.frame)),
        _ => inside(at_start),
    }
}

fn place(point: Point) -> Place {
    [point.x.0 * 1e9, point.y.0 * 1e9]
}

fn to_segment([x, y]: Place, [ax, ay]: Place, [bx, by]: Place) -> f64 {
    let (dx, dy) = (bx - ax, by - ay);
    let along = ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy).max(f64::MIN_POSITIVE);
    let along = along.clamp(0.0, 1.0);
    (ax + along * dx - x).hypot(ay + along * dy - y)
}

fn to_frame(point: Place, frame: Frame) -> f64 {
    let [x, y] = place(frame.center);
    let (width, height) = (frame.width.0 * 1e9, frame.height.0 * 1e9);
    // Anticlockwise, of a frame that is turned clockwise.
    let corners = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].map(|(right, up)| {
        let bearing = f64::atan2(up * height, right * width) - frame.angle.0.to_radians();
        let reach = width.hypot(height) / 2.0;
        [x + reach * bearing.cos(), y + reach * bearing.sin()]
    });
    let edges = [0, 1, 2, 3].map(|n| (corners[n], corners[(n + 1) % 4]));
    let on_the_left = |&([ax, ay], [bx, by]): &(Place, Place)| {
        (bx - ax) * (point[1] - ay) >= (by - ay) * (point[0] - ax)
    };
    if edges.iter().all(on_the_left) {
        return 0.0;
    }
    edges.iter().map(|&(a, b)| to_segment(point, a, b)).fold(f64::INFINITY, f64::min)
}
