//! Runs the commands of `docs/tutorial.md` as they are written, in one shell.
//!
//! The first block builds and pushes the images and installs the plugin. The test's script has loaded the images and built
//! the plugin, so that block is left out.

use std::{env, fs, path::Path};

use anyhow::{Context, Result, ensure};
use quorate_e2e::alone_in_namespace;
use tokio::process::Command;

use crate::install::chart;

const TUTORIAL: &str = include_str!("../../../docs/tutorial.md");

#[tokio::test]
async fn it_works_as_written() -> Result<()> {
    alone_in_namespace("tutorial", async |namespace| {
        chart::uninstall(namespace.cluster()).await?;
        let blocks = TUTORIAL.split("```sh\n").skip(2).filter_map(|rest| Some(rest.split_once("```")?.0));
        // The tutorial changes the current context, so it gets a copy of the kubeconfig.
        let kubeconfig = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial-kubeconfig");
        fs::copy(env::var("QUORATE_E2E_KUBECONFIG")?, &kubeconfig)?;
        let programs = env::current_exe()?.with_file_name("..");
        let output = Command::new("bash")
            .args(["-euxo", "pipefail", "-c", &String::from_iter(blocks)])
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
            .env("KUBECONFIG", kubeconfig)
            .env("PATH", format!("{}:{}", programs.display(), env::var("PATH")?))
            .env("REGISTRY", "quorate.invalid")
            .output()
            .await
            .context("could not run bash")?;
        let printed = String::from_utf8_lossy(&output.stdout);
        println!("{printed}");
        ensure!(output.status.success(), "a command failed:\n{}", String::from_utf8_lossy(&output.stderr));
        for expected in ["db-pxc-1\ttea", "mysql_up 1", "SELECT SLEEP(2);", "orders after the restore: 1"] {
            ensure!(printed.contains(expected), "no command printed {expected}");
        }
        Ok(())
    })
    .await
}
