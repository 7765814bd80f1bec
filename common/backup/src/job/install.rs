//! Brings a staged copy into its cluster: onto the first member's volume, or into the running database.

use std::net::IpAddr;

use super::{
    Engine,
    scratch::{Load, Scratch},
};
use crate::{
    Failure, OrFail, Outcome, Reason, directory,
    transfer::{self, Connection, Listener},
};

/// Sends the staged copy to each caller that asks for `uid`. It returns only if it cannot.
pub(super) async fn serve(engine: &impl Engine, uid: &str) -> Failure {
    let start = async {
        let scratch = Scratch::lock(engine.scratch()).await?;
        scratch
            .staged(uid)
            .ok_or_else(|| Failure::new(Reason::Corrupt, "the scratch volume has lost the staged copy"))?;
        let listener =
            Listener::bind(transfer::PORT).await.or_fail(Reason::JobFailed, "listen for the first member")?;
        Ok((std::sync::Arc::new(scratch), listener))
    };
    let (scratch, listener) = match start.await {
        Ok(started) => started,
        Err(failure) => return failure,
    };
    loop {
        let caller = listener.accept().await;
        let (scratch, uid, token) = (scratch.clone(), uid.to_owned(), engine.token());
        tokio::spawn(async move {
            let (mut connection, _) =
                caller.admit::<String>(&token.ok()?).await.filter(|(_, wanted)| *wanted == uid)?;
            scratch.send(&mut connection).await.inspect_err(|failure| eprintln!("{failure}")).ok()
        });
    }
}

pub(super) async fn pull(engine: &impl Engine, uid: &str, from: IpAddr) -> Result<Outcome, Failure> {
    let volume = Scratch::lock(engine.scratch()).await?;
    let mut connection = Connection::request((from, transfer::PORT).into(), &engine.token()?, &uid).await?;
    volume.make_room_for(0)?;
    directory::receive(&mut connection, &engine.scratch()).await?;
    Ok(Outcome::Installed { omission: None })
}

pub(super) async fn load(engine: &impl Engine, uid: &str) -> Result<Outcome, Failure> {
    let scratch = Scratch::lock(engine.scratch()).await?;
    match scratch.load() {
        Some(Load::Done { omission }) => return Ok(Outcome::Installed { omission }),
        Some(Load::Begun) => return Err(Failure::partly_restored("its Job was interrupted")),
        None if scratch.staged(uid).is_none() => return Err(Failure::partly_restored("the staged copy is lost")),
        None => {}
    }
    let loaded = engine.load(|| scratch.note_load(&Load::Begun)).await;
    let omission =
        loaded.map_err(|failure| if scratch.load().is_some() { Failure::partly_restored(failure) } else { failure })?;
    scratch.note_load(&Load::Done { omission: omission.clone() })?;
    Ok(Outcome::Installed { omission })
}
