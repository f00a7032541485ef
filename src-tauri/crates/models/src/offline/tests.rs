use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use super::*;

const FILE: Pinned = Pinned {
    repo: "lab/model",
    revision: "1",
    name: "weights",
    sha256: "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824",
};

#[tokio::test]
async fn a_fetched_folder_serves_a_machine_that_has_no_hub() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = Some(format!("http://{}", listener.local_addr().unwrap()));
    let hub = tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            assert!(socket.read(&mut [0; 4096]).await.unwrap() > 0);
            let reply = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 5\r\n\r\nhello";
            socket.write_all(reply.as_bytes()).await.unwrap();
        }
    });
    let root = tempfile::tempdir().unwrap();
    let [office, stick, bench, second_stick] = ["office", "stick", "bench", "second stick"]
        .map(|name| Hub { endpoint: endpoint.clone(), ..hub_in(&root.path().join(name)) });
    let carry = async |from, to, missing| carry(&[FILE], from, to, missing, &|_| {}).await;

    assert!(matches!(carry(&stick, &bench, Missing::Fail).await, Err(Error::Lacking(_))));
    assert_eq!(carry(&office, &stick, Missing::Download).await.unwrap(), 5);
    std::fs::write(stick.path(FILE), "hell0").unwrap();
    assert!(matches!(carry(&stick, &bench, Missing::Fail).await, Err(Error::Lacking(_))));
    assert!(!bench.path(FILE).exists());
    carry(&office, &stick, Missing::Download).await.unwrap();

    hub.abort();
    assert!(hub.await.unwrap_err().is_cancelled());
    assert!(bench.fetch(FILE, &|_| {}).await.is_err());
    carry(&stick, &bench, Missing::Fail).await.unwrap();
    carry(&bench, &second_stick, Missing::Download).await.unwrap();
    for hub in [&stick, &bench, &second_stick] {
        assert_eq!(FILE.read(&hub.fetch(FILE, &|_| {}).await.unwrap()).unwrap(), b"hello");
    }
}
