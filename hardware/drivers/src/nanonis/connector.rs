//! Where the driver's byte streams come from.

use std::io;
use std::net::SocketAddr;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};

/// A two-way byte stream.
pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// Opens connections to a controller's consecutive ports.
#[async_trait::async_trait]
pub trait Connector: Send + Sync {
    /// Connects to the port `offset` above the first.
    async fn open(&self, offset: u16) -> io::Result<Box<dyn Stream>>;

    /// Names that port in a message to the operator.
    fn address(&self, offset: u16) -> String;
}

/// A controller on the network.
#[derive(Clone, Debug)]
pub struct Tcp {
    host: String,
    first_port: u16,
}

impl Tcp {
    /// `host` is a name or an IP address; an IPv6 address goes without brackets.
    pub fn new(host: &str, port: u16) -> Self {
        Self { host: host.to_owned(), first_port: port }
    }
}

#[async_trait::async_trait]
impl Connector for Tcp {
    async fn open(&self, offset: u16) -> io::Result<Box<dyn Stream>> {
        let port = self.first_port.checked_add(offset);
        let port = port.ok_or_else(|| io::Error::other("ports end at 65535"))?;
        let mut sockets: Vec<_> = lookup_host((self.host.as_str(), port)).await?.collect();
        // A name may stand for IPv6 first, and Windows takes two seconds over each refusal.
        sockets.sort_by_key(SocketAddr::is_ipv6);
        let stream = TcpStream::connect(&*sockets).await?;
        stream.set_nodelay(true)?;
        Ok(Box::new(stream))
    }

    fn address(&self, offset: u16) -> String {
        format!("{} port {}", self.host, u32::from(self.first_port) + u32::from(offset))
    }
}
