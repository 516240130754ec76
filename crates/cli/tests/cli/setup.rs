//! What helps a new user: `doctor`, completions, manual pages, and an example in each help text.

use crate::project::Project;

fn commands(project: &Project) -> Vec<String> {
    let help = project.run("heapwright --help").exits(0).stdout;
    let listed = help.split("Commands:").nth(1).unwrap().split("Options:").next().unwrap().lines();
    let names = listed
        .filter(|line| line.starts_with("  ") && !line.starts_with("   "))
        .map(|line| line.split_whitespace().next().unwrap());
    names.filter(|name| *name != "help").map(String::from).collect()
}

#[test]
fn each_command_has_an_example_a_page_and_a_completion() {
    let project = Project::empty();
    project
        .run("heapwright man -o man && heapwright completions zsh && heapwright completions fish")
        .exits(0);
    let offered = project.run("source <(heapwright completions bash); COMP_WORDS=(heapwright ''); COMP_CWORD=1; _heapwright heapwright '' heapwright; echo ${COMPREPLY[@]}");
    let commands = commands(&project);
    assert!(commands.len() > 18);
    for name in commands {
        project
            .run(&format!("heapwright {name} --help"))
            .exits(0)
            .says("Example:")
            .says(&format!("heapwright {name}"));
        assert!(project.read(&format!("man/heapwright-{name}.1")).contains(".SH SYNOPSIS"));
        assert!(offered.stdout.split_whitespace().any(|word| word == name), "{offered}");
    }
}

#[test]
fn doctor_says_what_is_missing_and_what_it_would_enable() {
    let project = Project::empty();
    let report = project.run("heapwright doctor --format json").exits(0).json();
    assert!(
        report["tools"].as_array().unwrap().iter().all(|tool| tool["found"] == true),
        "{report}"
    );
    let bare =
        project.run("own=$(which heapwright); PATH=/nowhere JAVA_HOME= $own doctor").exits(0);
    bare.says("missing  z3")
        .says("it would enable verify")
        .says("install the package default-jdk-headless");
}

#[test]
fn a_compiler_that_is_killed_is_not_blamed_on_the_code() {
    let project = Project::copy_of("examples/first-finding");
    project.write(
        "dying-cc",
        "#!/bin/sh\ncase \"$*\" in *' -c '*) kill -9 $$;; esac\nexec gcc \"$@\"\n",
    );
    project
        .run("chmod +x dying-cc; heapwright test first-finding.shape --max-size 1 --cc ./dying-cc")
        .exits(2)
        .says("was killed");
}
