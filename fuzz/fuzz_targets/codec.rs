//! Any stream of bytes can be cut into messages, and each read as a request and as a reply.
#![no_main]

use drivers::nanonis::protocol::{MAX_REQUEST_BYTES, Message, Request, bare_error};
use futures_executor::block_on;
use libfuzzer_sys::fuzz_target;

/// For each command, the shortest request of zeros that it takes and its three kinds of reply.
fn seeds() -> impl Iterator<Item = Vec<u8>> {
    Request::NAMES.iter().flat_map(|name| {
        let mut bodies = vec![bare_error("no")];
        let takes = |length| Some((Request::decode(name, &vec![0; length]).ok()?, length));
        if let Some((request, length)) = (0..256).find_map(takes) {
            let replies = [None, Some("no")].map(|error| request.blank_reply(error));
            bodies.extend(replies.into_iter().chain([vec![0; length]]));
        }
        let message = |body| Message { name: (*name).to_owned(), wants_reply: true, body };
        bodies.into_iter().map(move |body| message(body).to_bytes())
    })
}

fn check(name: &str, body: &[u8]) {
    if let Ok(request) = Request::decode(name, body) {
        assert_eq!(request.name(), name);
        assert_eq!(Request::check_reply(name, &request.blank_reply(None)), Ok(()));
    }
    drop(Request::check_reply(name, body));
}

fuzz_target!(init: fuzz::sow(seeds()), |bytes: &[u8]| {
    let mut stream = bytes;
    while let Ok(message) = block_on(Message::read(&mut stream, MAX_REQUEST_BYTES)) {
        check(&message.name, &message.body);
    }
    // Also without the framing, which would let few changes of length through.
    if let Some((command, body)) = bytes.split_first() {
        check(Request::NAMES[usize::from(*command) % Request::NAMES.len()], body);
    }
});
