//! Writes the server's option file: our defaults, then the mounted directories, then the options that no user may
//! change.

use std::net::{IpAddr, SocketAddr};

use itertools::Itertools;

use super::{
    backup::{LOG_INDEX, LOG_NAME},
    files,
    option_check::BadOptions,
    pod::Pod,
};
use crate::{
    engine::Password,
    layout::{ADMIN_PORT, DATA, DEFAULT_OPTIONS, MYSQL_PORT, RESERVED_PROVIDER_OPTIONS},
    sql::Flavour,
};

const GALERA_PORT: u16 = 4567;
/// The highest ordinal of a cluster of safe size.
const USUAL_LAST_ORDINAL: u32 = 4;
/// A state transfer must not delete files whose names end in these. Its scripts keep most by default, and we add three.
const KEPT_SUFFIXES: &str = r"\.pem \.err \.log \.sst sst-xb-tmpdir sst_in_progress wsrep_sst\.pid init\.ok
    galera\.cache grastate\.dat gvwstate\.dat lost.found sleep-forever gtid-mode";

const LOG_DEFAULTS: [&str; 4] = [
    "sync_binlog=1",
    "binlog_expire_logs_seconds=86400",
    "max_binlog_size=100M",
    // MariaDB 11.4 and later would otherwise keep every log until a replica has read it.
    "loose_slave_connections_needed_for_purge=0",
];

pub(super) struct Options<'a> {
    pub pod: &'a Pod,
    pub flavour: Flavour,
    /// Whether Percona's server writes GTIDs. All nodes of a cluster must agree on this.
    pub gtids: bool,
    /// The ordinal of the node that takes the writes.
    pub writer: u32,
    /// The mounted directories that exist. Later ones override earlier ones.
    pub includes: Vec<&'a str>,
}

impl Options<'_> {
    /// Returns the first part of the file, whose options the user can override.
    pub(super) fn adjustable(&self) -> anyhow::Result<String> {
        let Pod { name, ip, .. } = self.pod;
        let (ordinal, id) = (self.pod.ordinal()?, self.pod.server_id()?);
        let node_address = if ip.is_ipv6() { SocketAddr::new(*ip, GALERA_PORT).to_string() } else { ip.to_string() };
        let kept = KEPT_SUFFIXES.split_whitespace().map(|end| format!(".*{end}$")).join(r"\|");
        let mut lines = vec!["[sst]".to_owned(), format!("cpat={}", quoted(&kept))];
        if self.flavour == Flavour::MariaDb && self.pod.tls {
            // The other TLS modes verify either nothing or a host name, and nodes connect by IP address.
            lines.push("ssl-mode=VERIFY_CA".to_owned());
        }
        lines.extend([
            "[mysqld]".to_owned(),
            format!("server_id={id}"),
            format!("port={MYSQL_PORT}"),
            format!("socket={}", files::SOCKET),
            format!("wsrep_cluster_name={}", self.pod.cluster_name()),
            format!("wsrep_node_name={name}"),
            format!("wsrep_node_address={node_address}"),
            format!("wsrep_node_incoming_address={}", SocketAddr::new(*ip, MYSQL_PORT)),
            format!("wsrep_sst_donor={}", donors(self.pod.cluster_name(), ordinal, self.writer)),
        ]);
        lines.extend(DEFAULT_OPTIONS.iter().chain(self.flavour_defaults()).map(|line| line.to_string()));
        if self.gtids && self.flavour == Flavour::Percona {
            lines.extend(["gtid_mode=ON", "enforce_gtid_consistency=ON"].map(String::from));
        }
        if self.keeps_logs() {
            lines.extend(LOG_DEFAULTS.map(String::from));
        }
        if self.pod.tls {
            let paths = [("ca", files::AUTHORITY), ("cert", files::CERTIFICATE), ("key", files::KEY)];
            lines.extend(paths.map(|(name, path)| format!("ssl_{name}={path}")));
        }
        lines.extend(self.includes.iter().map(|directory| format!("!includedir {directory}")));
        Ok(lines.join("\n") + "\n")
    }

    fn keeps_logs(&self) -> bool {
        self.pod.keeps_logs && self.flavour == Flavour::MariaDb
    }

    fn flavour_defaults(&self) -> &'static [&'static str] {
        match self.flavour {
            Flavour::MariaDb => &[
                "wsrep_provider=/usr/lib/galera/libgalera_smm.so",
                "wsrep_sst_method=mariabackup",
                // A second thread can apply rows while the first still holds the locks of a `CREATE TRIGGER`. MariaDB 11.8
                // then logs `MDL BF-BF conflict` and hangs.
                "wsrep_slave_threads=1",
                // This refuses tables whose rows Galera does not replicate. MariaDB 10.5 lacks the option.
                "loose_wsrep_mode=STRICT_REPLICATION",
                // That mode misses `CREATE TABLE … ENGINE=MyISAM SELECT`, and this option does not.
                "enforce_storage_engine=InnoDB",
                "extra_max_connections=100",
                "ignore_db_dirs=lost+found",
            ],
            Flavour::Percona => &[
                "wsrep_provider=/usr/lib64/galera4/libgalera_smm.so",
                "wsrep_sst_method=xtrabackup-v2",
                // Early 8.0 releases lack this name.
                "loose_wsrep_applier_threads=2",
                // The agent drains the node. The server would otherwise sleep this long twice more.
                "pxc_maint_transition_period=0",
                "mysqlx_socket=/tmp/mysqlx.sock",
                // 8.4 turns this plugin off, which would lock out the accounts that use it. 8.0 lacks the option.
                "loose_mysql_native_password=ON",
            ],
        }
    }

    /// Returns the last part of the file. `printed` is the output of `my_print_defaults` for [`Self::adjustable`].
    pub(super) fn fixed(&self, printed: &str, peers: &[IpAddr]) -> anyhow::Result<String> {
        if last_value(printed, "wsrep_new_cluster").is_some() {
            let remedy =
                "pxc.configuration sets wsrep_new_cluster; remove it, since only the operator starts a cluster";
            return Err(BadOptions(remedy.to_owned()).into());
        }
        let peers = peers.iter().map(|ip| SocketAddr::new(*ip, GALERA_PORT)).join(",");
        let mut lines = vec![
            "[mysqld]".to_owned(),
            format!("datadir={DATA}"),
            format!("wsrep_cluster_address=gcomm://{peers}"),
            format!("wsrep_provider_options={}", quoted(&self.provider_options(printed))),
        ];
        if self.keeps_logs() {
            lines.extend([format!("log_bin={LOG_NAME}"), format!("log_bin_index={LOG_INDEX}")]);
            // A write that only this node makes must not take a number of the cluster's.
            lines.push(format!("gtid_domain_id={}", self.pod.server_id()?));
            // Other methods of state transfer would leave the record of what the old logs cover.
            lines.extend(
                ["log_slave_updates=ON", "wsrep_gtid_mode=ON", "wsrep_sst_method=mariabackup"].map(String::from),
            );
        }
        lines.extend(match self.flavour {
            Flavour::MariaDb => vec![
                "wsrep_on=ON".to_owned(),
                format!("extra_port={ADMIN_PORT}"),
                "wsrep_sst_auth=xtrabackup:".to_owned(),
                format!("!include {}", files::TRANSFER_LOGIN),
                // The donor's backup connects through the socket, where it fails to verify a certificate that a user
                // has supplied. The transfer to the joiner has its own TLS.
                "[mariabackup]".to_owned(),
                "skip-ssl".to_owned(),
            ],
            Flavour::Percona => vec![
                format!("admin_address={}", self.pod.ip),
                format!("admin_port={ADMIN_PORT}"),
                format!("pxc_encrypt_cluster_traffic={}", if self.pod.tls { "ON" } else { "OFF" }),
            ],
        });
        Ok(lines.join("\n") + "\n")
    }

    /// Merges the user's `wsrep_provider_options` with ours, because the server uses only the last value.
    pub(super) fn provider_options(&self, printed: &str) -> String {
        let given = last_value(printed, "wsrep_provider_options").unwrap_or_default();
        let mut ours = vec![("pc.recovery", "false")];
        if self.flavour == Flavour::MariaDb && self.pod.tls {
            ours.extend([
                ("socket.ssl", "yes"),
                ("socket.ssl_ca", files::AUTHORITY),
                ("socket.ssl_cert", files::CERTIFICATE),
                ("socket.ssl_key", files::KEY),
            ]);
        }
        let is_allowed = |option: &&str| {
            let name = option.split('=').next().unwrap_or_default().trim();
            !name.is_empty() && !RESERVED_PROVIDER_OPTIONS.contains(&name) && ours.iter().all(|(own, _)| *own != name)
        };
        let mut merged: Vec<_> = given.split(';').map(str::trim).filter(is_allowed).map(String::from).collect();
        if self.pod.ip.is_ipv6() && !given.contains("gmcast.listen_addr") {
            merged.push(format!("gmcast.listen_addr=tcp://[::]:{GALERA_PORT}"));
        }
        merged.extend(ours.iter().map(|(name, value)| format!("{name}={value}")));
        merged.join(";")
    }
}

/// Returns the last value of an option in the output of `my_print_defaults`. `wanted` is written with underscores.
pub(super) fn last_value<'a>(printed: &'a str, wanted: &str) -> Option<&'a str> {
    printed.lines().rev().filter_map(|line| line.strip_prefix("--")).find_map(|line| {
        let (name, value) = line.split_once('=').unwrap_or((line, ""));
        (name.to_ascii_lowercase().replace('-', "_").trim_start_matches("loose_") == wanted).then_some(value)
    })
}

/// Lists the preferred donors. The writer is left out, because a donor gets no new connections. The final comma lets Galera
/// fall back on any node.
fn donors(cluster: &str, own: u32, writer: u32) -> String {
    let others = (0..=own.max(USUAL_LAST_ORDINAL)).filter(|ordinal| ![own, writer].contains(ordinal));
    others.map(|ordinal| format!("{cluster}-{ordinal},")).collect()
}

/// Returns an option file with the password for a MariaDB donor's backup. In `wsrep_sst_auth` the password would pass
/// through the shell's `read`, which drops backslashes and trailing spaces. The file is read for each transfer, so a
/// rotation needs no restart.
pub(super) fn transfer_login(password: &Password) -> String {
    format!("[mariabackup]\npassword={}\n", quoted(password.expose()))
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('\r', r"\r"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{Flavour::*, *};

    fn file(pod: &Pod, flavour: Flavour, printed: &str) -> anyhow::Result<Vec<String>> {
        let options = Options { pod, flavour, gtids: true, writer: 0, includes: vec!["/auto", "/user"] };
        let text = options.adjustable()? + &options.fixed(printed, &[pod.ip])?;
        Ok(text.lines().map(String::from).collect())
    }

    /// Otherwise, removing such an option from `configuration` would give the running servers another value than a start.
    #[rstest]
    fn the_operator_knows_every_option_that_is_written_here(#[values(MariaDb, Percona)] flavour: Flavour) {
        let lines = file(&Pod { tls: true, keeps_logs: true, ..Pod::example(0) }, flavour, "").unwrap();
        let of_server = lines.iter().skip_while(|line| *line != "[mysqld]");
        for line in of_server.filter(|line| !DEFAULT_OPTIONS.contains(&line.as_str())) {
            let Some((name, _)) = line.trim_start_matches("loose_").split_once('=') else { continue };
            assert!(crate::layout::OPTIONS_SET_AT_START.split_whitespace().any(|it| it == name), "{name}");
        }
    }

    #[test]
    fn mariadb_applies_with_one_thread() {
        assert!(file(&Pod::example(0), MariaDb, "").unwrap().contains(&"wsrep_slave_threads=1".to_owned()));
    }

    #[test]
    fn the_user_overrides_our_defaults_but_not_the_way_to_the_cluster() {
        let lines = file(&Pod::example(2), MariaDb, "").unwrap();
        let in_order = [
            "server_id=12345672",
            "wsrep_cluster_name=db-pxc",
            "wsrep_node_address=10.0.0.7",
            "wsrep_sst_donor=db-pxc-1,db-pxc-3,db-pxc-4,",
            "innodb_flush_log_at_trx_commit=1",
            "loose_wsrep_mode=STRICT_REPLICATION",
            "enforce_storage_engine=InnoDB",
            "!includedir /auto",
            "!includedir /user",
            "wsrep_cluster_address=gcomm://10.0.0.7:4567",
        ];
        assert_eq!(lines.iter().filter(|line| in_order.contains(&line.as_str())).collect::<Vec<_>>(), in_order);
    }

    #[rstest]
    #[case::mariadb(MariaDb, false, &["extra_port=33062", "wsrep_on=ON"], &["ssl_", "ssl-", "admin_", "pxc_", "gtid_"])]
    #[case::mariadb_with_tls(MariaDb, true, &["ssl-mode=VERIFY_CA", "socket.ssl=yes", "ssl_key="], &["pxc_"])]
    #[case::mariadbs_backup(MariaDb, true, &["[mariabackup]\nskip-ssl"], &[])]
    #[case::percona(Percona, false, &["admin_address=10.0.0.7", "traffic=OFF"], &["ssl", "extra_", "sst_auth"])]
    #[case::percona_with_tls(Percona, true, &["traffic=ON", "ssl_key=", "xtrabackup-v2"], &["socket.ssl", "ssl-mode"])]
    fn each_server_gets_only_options_that_it_knows(
        #[case] flavour: Flavour,
        #[case] tls: bool,
        #[case] present: &[&str],
        #[case] absent: &[&str],
    ) {
        let text = file(&Pod { tls, ..Pod::example(0) }, flavour, "").unwrap().join("\n");
        assert!(present.iter().all(|part| text.contains(part)), "{text}");
        assert!(!absent.iter().any(|part| text.contains(part)), "{text}");
    }

    #[rstest]
    #[case::none("--port=3306", "")]
    #[case::kept("--wsrep_provider_options=gcache.size=1G; evs.version = 1;", "gcache.size=1G;evs.version = 1;")]
    #[case::the_last_in_any_spelling("--wsrep_provider_options=a=1\n--loose-wsrep-provider-options=b=2", "b=2;")]
    #[case::reserved("--wsrep_provider_options=pc.recovery = true;a=1;pc.bootstrap=1;pc.ignore_sb=true", "a=1;")]
    fn provider_options_are_merged(#[case] printed: &str, #[case] kept: &str) {
        let lines = file(&Pod::example(0), MariaDb, printed).unwrap();
        assert!(lines.contains(&format!("wsrep_provider_options=\"{kept}pc.recovery=false\"")), "{lines:?}");
    }

    #[test]
    fn the_options_that_are_documented_as_fixed_are_those_that_come_last() {
        let (pod, includes) = (&Pod::example(0), Vec::new());
        let last = [MariaDb, Percona].map(|flavour| {
            Options { pod, flavour, gtids: true, writer: 0, includes: includes.clone() }.fixed("", &[]).unwrap()
        });
        let names = last.iter().flat_map(|text| text.lines()).filter_map(|line| Some(line.split_once('=')?.0));
        let names: Vec<_> = names.filter(|name| *name != "wsrep_provider_options").sorted().dedup().collect();
        assert_eq!(names, crate::layout::FIXED_OPTIONS.into_iter().sorted().collect::<Vec<_>>());
    }

    #[test]
    fn a_user_cannot_ask_for_a_new_cluster() {
        let error = file(&Pod::example(0), MariaDb, "--wsrep-new-cluster").unwrap_err();
        assert!(error.to_string().starts_with("pxc.configuration sets wsrep_new_cluster; remove it"));
    }

    #[test]
    fn an_ipv6_address_is_bracketed() {
        let text = file(&Pod { ip: "fd00::7".parse().unwrap(), ..Pod::example(0) }, MariaDb, "").unwrap().join("\n");
        assert!(text.contains("gcomm://[fd00::7]:4567") && text.contains("listen_addr=tcp://[::]:4567"), "{text}");
    }

    #[test]
    fn a_password_stays_one_value_of_an_option_file() {
        let text = transfer_login(&Password::new("a\"\n[mysqld] #\\"));
        assert_eq!(text.lines().collect::<Vec<_>>(), ["[mariabackup]", r#"password="a\"\n[mysqld] #\\""#]);
    }

    #[test]
    fn only_perconas_server_gets_gtids_and_the_old_password_plugin() {
        let wanted = ["gtid_mode=ON", "enforce_gtid_consistency=ON", "loose_mysql_native_password=ON"];
        for flavour in [Percona, MariaDb] {
            let lines = file(&Pod::example(0), flavour, "").unwrap();
            assert_eq!(wanted.map(|it| lines.iter().any(|line| line == it)), [flavour == Percona; 3]);
        }
    }
}
