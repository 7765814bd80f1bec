//! `peer-list`: runs a program whenever the hosts behind a Service change.

use std::{collections::BTreeSet, env, process::Stdio, time::Duration};

use anyhow::{Context, bail, ensure};
use quorate_agent::dns::Dns;
use tokio::{
    io::AsyncWriteExt,
    process::Command,
    signal::unix::{SignalKind, signal},
    time::sleep,
};

use super::{ErrorLog, resolver};

const PERIOD: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq, Eq)]
struct Flags {
    /// The name to look up.
    service: String,
    on_start: String,
    on_change: Option<String>,
}

impl Flags {
    /// Parses flags in Go's notation, which clap cannot read: one dash or two, and the value after `=` or in the next
    /// argument.
    fn parse(arguments: Vec<String>, mut namespace: Option<String>) -> anyhow::Result<Self> {
        let (mut service, mut on_start, mut on_change, mut domain) = (None, None, None, None);
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let (flag, value) =
                argument.split_once('=').map_or((&*argument, None), |(flag, value)| (flag, Some(value)));
            let slot = match flag.strip_prefix("--").or(flag.strip_prefix('-')) {
                Some("service") => &mut service,
                Some("on-start") => &mut on_start,
                Some("on-change") => &mut on_change,
                Some("ns") => &mut namespace,
                Some("domain") => &mut domain,
                _ => bail!("{flag} is none of -service, -on-change, -on-start, -ns and -domain"),
            };
            let value = value.map(str::to_owned).or_else(|| arguments.next());
            *slot = Some(value.with_context(|| format!("{flag} needs a value"))?).filter(|value| !value.is_empty());
        }
        let service = service.context("-service must name a headless Service")?;
        let service = match (namespace, domain) {
            (None, None) => service,
            (Some(namespace), None) => format!("{service}.{namespace}.svc"),
            (Some(namespace), Some(domain)) => format!("{service}.{namespace}.svc.{}.", domain.trim_end_matches('.')),
            (None, Some(_)) => bail!("-domain needs -ns or the variable POD_NAMESPACE"),
        };
        let on_start = on_start.or(on_change.clone()).context("-on-change or -on-start must name a program")?;
        Ok(Self { service, on_start, on_change })
    }
}

pub(super) async fn run(arguments: Vec<String>) -> anyhow::Result<()> {
    let (mut stop, mut terminate) = (signal(SignalKind::user_defined1())?, signal(SignalKind::terminate())?);
    let flags = Flags::parse(arguments, env::var("POD_NAMESPACE").ok().filter(|name| !name.is_empty()))?;
    let dns = resolver()?;
    let (mut known, mut error_log) = (BTreeSet::new(), ErrorLog::default());
    let follow = async {
        loop {
            error_log.note(refresh(&flags, &dns, &mut known).await);
            sleep(PERIOD).await;
        }
    };
    tokio::select! {
        never = follow => never,
        _ = stop.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

/// Runs the program if the hosts have changed. `known` is updated only after it succeeds, so a failure is retried.
async fn refresh(flags: &Flags, dns: &Dns, known: &mut BTreeSet<String>) -> anyhow::Result<()> {
    let hosts = dns.hosts(&flags.service).await.with_context(|| format!("found no peers in {}", flags.service))?;
    if hosts.is_empty() || hosts == *known {
        return Ok(());
    }
    if let Some(program) = if known.is_empty() { Some(&flags.on_start) } else { flags.on_change.as_ref() } {
        run_hook(program, &hosts).await.with_context(|| format!("{program} did not take the peers"))?;
    }
    eprintln!("pxc-agent: the peers are {hosts:?}");
    *known = hosts;
    Ok(())
}

async fn run_hook(program: &str, hosts: &BTreeSet<String>) -> anyhow::Result<()> {
    let mut child = Command::new("sh").args(["-c", program]).stdin(Stdio::piped()).kill_on_drop(true).spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // A program need not read its input; its exit status tells how it went.
        let _ = input.write_all(hosts.iter().map(|host| format!("{host}\n")).collect::<String>().as_bytes()).await;
    }
    let status = child.wait().await?;
    ensure!(status.success(), "it ended with {status}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn parse(line: &str) -> anyhow::Result<Flags> {
        Flags::parse(line.split_whitespace().map(str::to_owned).collect(), None)
    }

    #[rstest]
    #[case::as_in_the_pod("-on-change=add -service=db", "db", "add", Some("add"))]
    #[case::separate_values("--service db -on-start first -on-change add", "db", "first", Some("add"))]
    #[case::another_namespace("-service=db -ns=shop -on-start=first", "db.shop.svc", "first", None)]
    #[case::a_full_name("-service=db -ns=shop -domain=k8s.test -on-start=a=b", "db.shop.svc.k8s.test.", "a=b", None)]
    fn flags(#[case] line: &str, #[case] service: &str, #[case] on_start: &str, #[case] on_change: Option<&str>) {
        let expected =
            Flags { service: service.into(), on_start: on_start.into(), on_change: on_change.map(Into::into) };
        assert_eq!(parse(line).unwrap(), expected);
    }

    #[rstest]
    #[case("-on-change=add -service=", "-service must")]
    #[case("-service=db", "-on-change or -on-start")]
    #[case("-on-change=add -service", "-service needs a value")]
    #[case("-service=db -on-change=add -domain=k8s.test", "-domain needs")]
    #[case("-services=db", "-services is none of")]
    fn refused(#[case] line: &str, #[case] reason: &str) {
        assert!(parse(line).unwrap_err().to_string().starts_with(reason));
    }
}
