//! The installed JDK: its programs, its version and its classes.

use std::path::{Path, PathBuf};
use std::process::Command;

use heapwright_toolchain::stamp::Key;
use heapwright_toolchain::{Error, process};
use ristretto_jimage::Image;

const OLDEST: u16 = 17;
const INSTALL: &str =
    "install one, as with `apt install default-jdk-headless`, or set JAVA_HOME to one";

pub struct Jdk {
    pub home: PathBuf,
    /// 17 for 17.0.15.
    pub feature: u16,
    image: Image,
    /// `java.base` comes first.
    modules: Vec<String>,
}

impl Jdk {
    /// The one that `JAVA_HOME` names, or else the one whose `javac` or `java` is on the path.
    pub fn find() -> Result<Jdk, Error> {
        let named =
            std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let on_path =
            |tool| Some(process::locate(tool)?.canonicalize().ok()?.ancestors().nth(2)?.into());
        let home = named.or_else(|| on_path("javac")).or_else(|| on_path("java"));
        Jdk::at(&home.ok_or_else(|| {
            Error::setup(None, "Java needs a JDK, and none was found").help(INSTALL)
        })?)
    }

    pub fn at(home: &Path) -> Result<Jdk, Error> {
        let unfit =
            |why: String| Error::setup(None, format!("{} {why}", home.display())).help(INSTALL);
        let release = std::fs::read_to_string(home.join("release"));
        let release =
            release.map_err(|_| unfit("is not a JDK: it has no file `release`".into()))?;
        let value = |key: &str| {
            let found = release.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
            found.unwrap_or_default().trim().trim_matches('"')
        };
        let version = value("JAVA_VERSION");
        let feature =
            version.split(|c: char| !c.is_ascii_digit()).next().and_then(|n| n.parse().ok());
        let Some(feature) = feature.filter(|&feature| feature >= OLDEST) else {
            return Err(unfit(format!("is Java {version}, and {OLDEST} or later is needed")));
        };
        let image = Image::from_file(&home.join("lib/modules"));
        let image =
            image.map_err(|cause| unfit(format!("has no readable lib/modules: {cause}")))?;
        let others = value("MODULES").split(' ').filter(|&module| module != "java.base");
        let modules = ["java.base"].into_iter().chain(others).map(String::from).collect();
        Ok(Jdk { home: std::path::absolute(home).unwrap_or(home.into()), feature, image, modules })
    }

    /// One of its programs, such as `javac`.
    pub fn tool(&self, name: &str) -> Result<Command, Error> {
        let path = self.home.join("bin").join(name);
        if !path.is_file() {
            let message = format!("the Java in {} has no `{name}`", self.home.display());
            return Err(Error::setup(None, message).help(INSTALL));
        }
        Ok(Command::new(path))
    }

    /// Changes whenever the JDK does.
    pub fn key(&self) -> Key {
        Key::default().with_file(&self.home.join("lib/modules"))
    }

    /// The newest version of class file that it runs.
    pub fn class_version(&self) -> u16 {
        self.feature.saturating_add(44)
    }

    /// The module and the class file of one of its classes.
    pub(crate) fn class(&self, name: &str) -> Option<(&str, Vec<u8>)> {
        self.modules.iter().find_map(|module| {
            let path = format!("/{module}/{name}.class");
            let found =
                self.image.get_resource(&path).ok().filter(|found| found.full_name() == path)?;
            Some((module.as_str(), found.data().to_vec()))
        })
    }

    /// The classes of the packages that data structures come from.
    pub(crate) fn common_names(&self) -> impl Iterator<Item = String> {
        let classes = self.image.iter().flatten().filter(|found| found.extension() == "class");
        let common = classes.filter(|found| {
            found.parent() == "java/lang" || found.parent().starts_with("java/util")
        });
        common.map(|found| format!("{}/{}", found.parent(), found.base()))
    }
}
