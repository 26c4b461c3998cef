//! Modes, and settings that cannot work.

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use tool_std::{ShellMode, Toolbox};

use crate::{has_sandbox, without_namespaces};

fn has_shell(toolbox: &Toolbox) -> bool {
    toolbox.all_tools().iter().any(|tool| tool.name().contains("shell"))
}

fn assert_withheld() {
    let toolbox = Toolbox::builder(".").build().unwrap();
    assert!(!has_shell(&toolbox));
    assert!(matches!(toolbox.warnings(), [warning] if warning.contains("`host`")));
    for mode in [ShellMode::Confined, ShellMode::Restricted] {
        let error = Toolbox::builder(".").shell(mode).build().unwrap_err().to_string();
        assert!(error.contains("Landlock") && error.contains("`host`"), "{error}");
    }
    assert!(has_shell(&Toolbox::builder(".").shell(ShellMode::Host).build().unwrap()));
}

#[test]
fn without_landlock_and_namespaces_the_shell_is_withheld() {
    let on_an_old_kernel = || {
        // For this thread alone, the kernel answers as one without Landlock does.
        let filter = SeccompFilter::new(
            [(libc::SYS_landlock_create_ruleset, Vec::new())].into(),
            SeccompAction::Allow,
            SeccompAction::Errno(libc::ENOSYS.cast_unsigned()),
            std::env::consts::ARCH.try_into().unwrap(),
        );
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
        assert_withheld();
    };
    without_namespaces(on_an_old_kernel);
}

#[test]
fn off_leaves_the_shell_out_without_a_warning() {
    let toolbox = Toolbox::builder(".").shell(ShellMode::Off).build().unwrap();
    assert!(!has_shell(&toolbox) && toolbox.warnings().is_empty());
    assert_eq!(has_shell(&Toolbox::builder(".").build().unwrap()), has_sandbox());
}

#[test]
fn modes_parse_from_their_names() {
    for name in ["confined", "restricted", "host", "off"] {
        assert_eq!(name.parse::<ShellMode>().unwrap().to_string(), name);
    }
    assert!("none".parse::<ShellMode>().unwrap_err().to_string().contains("`off`"));
}

#[test]
fn wrong_settings_fail_the_build() {
    let builder = Toolbox::builder(".").shell(ShellMode::Host).pass_env("KEY=secret");
    let error = builder.build().unwrap_err().to_string();
    assert!(error.contains("`KEY`") && !error.contains("secret"), "{error}");

    let error = Toolbox::builder(".").allow_write("/dev/null/inner").build().unwrap_err();
    assert!(error.to_string().contains("`/dev/null/inner`"), "{error}");
}

#[test]
fn a_limit_that_another_setting_would_lift_fails_the_build() {
    let host = || Toolbox::builder(".").shell(ShellMode::Host);
    let mut builders = vec![host().confine_reads(true), host().allow_domain("example.test")];
    if has_sandbox() {
        builders.push(Toolbox::builder(".").allow_network(true).allow_domain("example.test"));
        builders.push(Toolbox::builder(".").namespaces(false).allow_domain("example.test"));
    }
    for builder in builders {
        assert!(builder.build().unwrap_err().to_string().contains("limits nothing"));
    }
}
