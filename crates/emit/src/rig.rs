//! What a file of scenarios has around its calls: what it watches for, and what it stands in for.
//!
//! It includes no header, whose names could clash with the program's.

use crate::text::{Lines, literal};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Its results are asserted.
    #[default]
    Suite,
    /// What is watched must happen, exactly so many `times` if that is given. With `stops`, the
    /// program ends there.
    Goal { times: Option<u32>, stops: bool },
    /// It crashes.
    Fault,
}

#[derive(Clone, Debug)]
pub enum Watch {
    /// A macro has been put into a copy of a source. It counts where a C expression is true.
    Probe {
        name: &'static str,
        condition: Option<String>,
    },
    Call {
        function: String,
        is_defined: bool,
    },
    /// A line of some Java classes, by their binary names.
    Breakpoint {
        classes: Vec<String>,
        line: u32,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Rig {
    pub purpose: Purpose,
    pub watch: Option<Watch>,
    /// What the program's `main` is called, and its unit, if that is what a scenario runs.
    pub main: Option<(String, usize)>,
    /// Functions that no source defines: those that give an input, with the type that carries it; those
    /// that end the program unless their argument is true; and those that are to do nothing.
    pub sources: Vec<(String, &'static str)>,
    pub assumers: Vec<String>,
    pub stubs: Vec<String>,
}

/// Of the C library, each under a name of ours.
const IMPORTS: [(&str, &str, &str); 7] = [
    ("hw_exit", "void hw_exit(int)", "exit"),
    ("hw_quit", "void hw_quit(int)", "_exit"),
    ("hw_flush", "int hw_flush(void *)", "fflush"),
    ("hw_print", "int hw_print(int, const char *, ...)", "dprintf"),
    ("hw_fork", "int hw_fork(void)", "fork"),
    ("hw_wait", "int hw_wait(int *)", "wait"),
    ("hw_signal", "void *hw_signal(int, void (*)(int))", "signal"),
];

impl Watch {
    /// The function that a probe calls.
    pub const HIT: &str = "hw_hit";

    /// What goes before the sources.
    pub fn prologue(&self) -> String {
        let Watch::Probe { name, condition } = self else { return String::new() };
        let hit = format!("{}()", Watch::HIT);
        let body = condition.as_ref().map_or(hit.clone(), |it| {
            format!("(({}) ? {hit} : (void)0)", it.replace(['\n', '\r'], " "))
        });
        format!("void {}(void);\n#define {name} {body}\n", Watch::HIT)
    }
}

/// Declares what some text uses of the C library.
pub fn imports(text: &str) -> String {
    let used = IMPORTS.iter().filter(|import| text.contains(&format!("{}(", import.0)));
    used.map(|(_, head, symbol)| format!("{head} __asm__(\"{symbol}\");\n")).collect()
}

/// Defines a function of the program's, whatever it was declared to take and to give.
fn stand_in(out: &mut Lines, symbol: &str, head: &str, body: &str) {
    out.line(format!("{head} __asm__({});", literal(symbol)));
    out.line(format!("{head} {{ {body} }}"));
}

impl Rig {
    /// What goes after the sources.
    pub(crate) fn support(&self, out: &mut Lines) {
        if !self.sources.is_empty() {
            out.line("\nstatic const long long *hw_inputs;\nstatic long hw_inputs_left;");
        }
        for (number, (name, carrier)) in self.sources.iter().enumerate() {
            stand_in(
                out,
                name,
                &format!("{carrier} hw_source{number}(void)"),
                "return hw_inputs_left-- > 0 ? *hw_inputs++ : 0;",
            );
        }
        for (number, name) in self.assumers.iter().enumerate() {
            stand_in(
                out,
                name,
                &format!("void hw_assume{number}(int holds)"),
                "if (!holds) hw_exit(0);",
            );
        }
        let is_ours = |name: &str| IMPORTS.iter().any(|import| import.2 == name);
        for (number, name) in self.stubs.iter().filter(|name| !is_ours(name)).enumerate() {
            out.text.extend((number == 0).then_some(
                "\n// These have no body in the sources, and nothing here depends on them.\n",
            ));
            stand_in(out, name, &format!("long hw_stub{number}(void)"), "return 0;");
        }
        if let Purpose::Goal { times, stops } = self.purpose {
            self.judge(times, stops, out);
        }
    }

    fn judge(&self, times: Option<u32>, stops: bool, out: &mut Lines) {
        out.line("\nstatic unsigned long hw_hits;\n");
        out.open("__attribute__((destructor)) static void hw_judge(void)");
        out.line("hw_flush(0);");
        out.line(format!(
            "hw_quit(hw_hits {} ? 0 : 1);",
            times.map_or("> 0".into(), |times| format!("== {times}"))
        ));
        out.close();
        out.line("");
        out.open(format!("void {}(void)", Watch::HIT));
        out.line("hw_hits++;");
        out.text.extend(stops.then_some("    hw_judge(); // What follows does not end well.\n"));
        out.close();
        match &self.watch {
            Some(Watch::Call { function, is_defined: true }) => {
                let head = "__attribute__((no_instrument_function)) void __cyg_profile_func_enter";
                out.line(format!("\n{head}(void *function, void *site) {{"));
                out.line(format!(
                    "    if (function == (void *){function})\n        {}();\n}}",
                    Watch::HIT
                ));
            }
            Some(Watch::Call { function, .. }) => {
                stand_in(out, function, "void hw_watched(void)", &format!("{}();", Watch::HIT))
            }
            _ => {}
        }
    }
}
