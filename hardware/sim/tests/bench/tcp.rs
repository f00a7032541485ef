//! Over real loopback sockets, on the real clock.

use std::sync::Arc;

use drivers::TokioClock;
use drivers::nanonis::protocol::{
    BiasGet, Command, MAX_REPLY_BYTES, Message, ReplyError, decode_reply,
};
use drivers::nanonis::{Connector, Nanonis, Tcp};
use sim::{Server, Simulator, Speed};
use spm::*;
use tokio::io::AsyncWriteExt;

use crate::rig::*;

async fn serve(sim: &Simulator, from_port: u16) -> (Server, u16) {
    for port in (from_port..).step_by(4).take(200) {
        if let Ok(server) = sim.serve(port).await {
            return (server, port);
        }
    }
    panic!("no free ports");
}

#[tokio::test]
async fn the_driver_scans_over_tcp_until_the_server_is_dropped() {
    let sim = simulator(0, Speed::Max);
    let (server, port) = serve(&sim, 31_000).await;
    assert!(sim.serve(port).await.is_err_and(|error| error.to_string().contains("cannot listen")));
    let tcp = Arc::new(Tcp::new("127.0.0.1", port));
    drop(tcp.open(3).await.unwrap());
    let stm = Nanonis::connect(tcp, Arc::new(TokioClock::new())).await.unwrap();
    let rig = Rig { sim, stm, watcher: Watcher::default() };
    assert_eq!(measured_pixels(&rig.scan().await), 256 * 256);
    drop(server);
    sleep(0.05).await;
    assert!(rig.stm.readings().await.is_err());
}

#[tokio::test]
async fn a_halt_gets_in_while_a_frame_is_being_computed() {
    let rig = Rig::fast().await;
    rig.run(&[Action::Frame(square(50.0, 512))]).await;
    let (image, ()) = tokio::join!(rig.scan(), async {
        while !rig.sim.truth().busy {
            tokio::task::yield_now().await;
        }
        rig.stm.halt().await.unwrap();
    });
    assert!(measured_pixels(&image) < 512 * 16);
}

#[tokio::test]
async fn a_bad_request_gets_an_error_and_the_connection_goes_on() {
    let mut stream = simulator(0, Speed::Max).open(0).await.unwrap();
    let mut ask = async |name: &str, body: &[u8]| {
        let request = Message { name: name.to_owned(), wants_reply: true, body: body.to_vec() };
        stream.write_all(&request.to_bytes()).await.unwrap();
        decode_reply::<f32>(&Message::read(&mut stream, MAX_REPLY_BYTES).await.unwrap().body)
    };
    let not_a_number = f32::NAN.to_be_bytes();
    for (name, body) in [("No.Such", &[][..]), ("Bias.Set", &[1]), ("Bias.Set", &not_a_number)] {
        assert!(matches!(ask(name, body).await, Err(ReplyError::Refused(_))));
    }
    assert_eq!(ask(BiasGet::NAME, &[]).await, Ok(1.0));
}
