//! Looking around: surveys, and the search for clean flat ground.

use data::{Measurements, Selection};
use record::{FindingKind, Spoiled};
use serde::{Deserialize, Serialize};
use spm::{Action, Frame, Meters, Point, ScanSettings};

use crate::crew::{Crew, Halt, Picture, Work, off_thread};
use crate::stance::{Uses, only};

const MOST_RANKS_TOLD: usize = 9;
/// The present frame, then its neighbours, nearest first.
pub const SPIRAL: [(f64, f64); 9] = [
    (0.0, 0.0),
    (1.0, 0.0),
    (0.0, 1.0),
    (-1.0, 0.0),
    (0.0, -1.0),
    (1.0, -1.0),
    (1.0, 1.0),
    (-1.0, 1.0),
    (-1.0, -1.0),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tile {
    file: String,
    center: Point,
    /// The side of its largest clean flat square.
    flat: Meters,
    roughness: Meters,
}

/// The same scan, so many widths to the right and heights above.
pub fn beside(scan: ScanSettings, rightward: f64, upward: f64) -> ScanSettings {
    let center = scan.frame.point_at(rightward, upward);
    ScanSettings { frame: Frame { center, ..scan.frame }, ..scan }
}

pub fn square(scan: ScanSettings, center: Point, size: Meters) -> ScanSettings {
    let frame = Frame { center, width: size, height: size, ..scan.frame };
    ScanSettings { frame, lines: scan.pixels, ..scan }
}

/// A frame with room to find a square of `size` in.
pub fn search_scan(scan: ScanSettings, size: Meters) -> ScanSettings {
    square(scan, scan.frame.center, scan.frame.size().max(size * 2.0))
}

pub fn is_clean(frame: Frame, spoiled: &[Spoiled]) -> bool {
    spoiled.iter().all(|site| frame.distance_to(site.center) > site.radius)
}

pub async fn measure(picture: &Picture) -> Work<Measurements> {
    let image = picture.image.clone();
    off_thread(move || image.measure(&Selection::default())).await
}

impl Crew<'_> {
    /// Largest first.
    pub fn clean_flats(&self, measured: &Measurements) -> Work<Vec<Frame>> {
        let spoiled = self.mandate.spoiled()?;
        let flats = measured.topography.iter().flat_map(|it| &it.flat_regions).copied();
        Ok(flats.filter(|&flat| is_clean(flat, &spoiled)).collect())
    }

    pub async fn survey_tile(&mut self, rightward: f64, upward: f64) -> Work {
        let here = self.here();
        let scan = beside(here.settings.scan, rightward, upward);
        let picture = self.picture(here.scanning(scan)).await?;
        let measured = measure(&picture).await?;
        let flat = self.clean_flats(&measured)?.first().map(Frame::size).unwrap_or_default();
        let roughness = Meters(measured.rms_roughness.map_or(0.0, |rms| rms.value));
        let Picture { file, .. } = picture;
        self.await_verdict_on(vec![file.clone()]);
        // A tile is taken again after a repair.
        let center = beside(self.progress.stance.settings.scan, rightward, upward).frame.center;
        self.progress.surveyed.retain(|tile| tile.center != center);
        self.progress.surveyed.push(Tile { file, center, flat, roughness });
        Ok(())
    }

    /// The most clean flat ground comes first; of equals, the smoothest.
    pub fn rank(&mut self) -> Work {
        let mut tiles = std::mem::take(&mut self.progress.surveyed);
        tiles.sort_by(|a, b| {
            b.flat.0.total_cmp(&a.flat.0).then(a.roughness.0.total_cmp(&b.roughness.0))
        });
        let mut text = "The survey's frames, by their largest clean flat square:".to_owned();
        for (rank, Tile { file, center, flat, roughness }) in (1..=MOST_RANKS_TOLD).zip(&tiles) {
            text += &format!(
                "\nRank {rank}. center {center:.4}: {flat:.3} flat, rms roughness {roughness:.2}, {file}"
            );
        }
        let files: Vec<String> = tiles.into_iter().map(|tile| tile.file).collect();
        Ok(self.mandate.record(FindingKind::Result, text, &files)?)
    }

    /// Leaves the frame on the area, and the tip in its middle.
    pub async fn find_flat(&mut self, size: Meters) -> Work {
        let (here, mut largest, mut searched) = (self.here(), Meters(0.0), 0);
        for (rightward, upward) in SPIRAL {
            let scan = beside(search_scan(here.settings.scan, size), rightward, upward);
            if searched > 0 && !self.may(here.scanning(scan), &only(Action::Scan)) {
                continue;
            }
            let picture = self.picture(here.scanning(scan)).await?;
            let flats = self.clean_flats(&measure(&picture).await?)?;
            let Some(flat) = flats.first().filter(|flat| flat.size() >= size) else {
                largest = flats.iter().map(Frame::size).fold(largest, Meters::max);
                searched += 1;
                continue;
            };
            let text =
                format!("Found {:.3} of clean flat ground at {:.4}.", flat.size(), flat.center);
            self.mandate.record(FindingKind::Result, text, &[picture.file])?;
            let center = flat.center - (here.tip - self.progress.stance.tip);
            let stance = &mut self.progress.stance;
            (stance.settings.scan, stance.tip) =
                (square(stance.settings.scan, center, size), center);
            return self.assume_stance(Uses::ALL).await;
        }
        Err(Halt::failure(format!(
            "No clean flat area of {size} lies in the {searched} frames searched; the largest is {largest:.3}."
        )))
    }
}
