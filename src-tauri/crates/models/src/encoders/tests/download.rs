use hf_hub::Cache;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::encoders::Encoders;
use crate::encoders::checkpoint::Checkpoint;
use crate::hub::{Hub, HubError};

#[tokio::test]
async fn a_wrong_download_is_named_and_never_trusted() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = Some(format!("http://{}", listener.local_addr().unwrap()));
    let reply = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 5\r\n\r\nwrong";
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            assert!(socket.read(&mut [0; 4096]).await.unwrap() > 0);
            socket.write_all(reply.as_bytes()).await.unwrap();
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let hub = Hub { cache: Cache::new(folder.path().join("hub")), endpoint };
    let encoders = Encoders { hub: Some(hub), ..Encoders::new() };
    for _attempt in 0..2 {
        assert_eq!(
            encoders.reranker(&|_| {}).await.err().unwrap().0,
            "could not download vocab.txt of cross-encoder/ms-marco-MiniLM-L6-v2 from Hugging \
             Face: what arrived has the wrong checksum"
        );
    }
}

#[test]
fn a_cut_checkpoint_is_damaged() {
    let header = br#"{"a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}"#;
    let length = (header.len() as u64).to_le_bytes();
    let whole = [&length[..], header, &2.5f32.to_le_bytes()].concat();
    let folder = tempfile::tempdir().unwrap();
    let open = |bytes: &[u8]| {
        let path = folder.path().join("model.safetensors");
        std::fs::write(&path, bytes).unwrap();
        Checkpoint::open(&path)
    };
    assert_eq!(open(&whole).unwrap().read(["a".into()]).unwrap(), [2.5]);
    for length in 0..whole.len() {
        assert!(matches!(open(&whole[..length]), Err(HubError::Damaged(_))), "{length}");
    }
}
