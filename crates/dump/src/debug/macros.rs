//! The object-like macros that `-g3` records.

use std::collections::{HashMap, HashSet};

use gimli::{AttributeValue, MacroEntry, Reader};

use super::Info;

impl Info {
    /// Adds each macro's body by its name, unless the name has one already.
    pub fn add_macros(&self, macros: &mut HashMap<String, String>) {
        let mut imported = HashSet::new();
        for index in 0..self.units.count() {
            let unit = self.units.get(index);
            let mut entries = unit.entries();
            let Ok(Some((_, root))) = entries.next_dfs() else { continue };
            let names = [gimli::DW_AT_macros, gimli::DW_AT_GNU_macros, gimli::DW_AT_macro_info];
            let mut lists = Vec::new();
            lists.extend(names.iter().filter_map(|&name| match root.attr_value(name).ok()?? {
                AttributeValue::DebugMacroRef(offset) => unit.macros(offset).ok(),
                AttributeValue::SecOffset(at) => unit.macros(gimli::DebugMacroOffset(at)).ok(),
                AttributeValue::DebugMacinfoRef(offset) => unit.macinfo(offset).ok(),
                _ => None,
            }));
            // Within a unit, the last definition stands.
            let mut own = HashMap::new();
            while let Some(list) = lists.last_mut() {
                match list.next() {
                    Ok(Some(MacroEntry::Define { text, .. })) => {
                        let text =
                            text.string(unit).and_then(|text| Ok(text.to_string()?.into_owned()));
                        let parts = text.as_deref().ok().and_then(|text| text.split_once(' '));
                        let parts = parts.filter(|(name, _)| !name.contains('('));
                        own.extend(parts.map(|(name, body)| (name.to_owned(), body.to_owned())));
                    }
                    Ok(Some(MacroEntry::Import { offset })) if imported.insert(offset) => {
                        lists.extend(unit.macros(offset));
                    }
                    Ok(Some(_)) => {}
                    Ok(None) | Err(_) => drop(lists.pop()),
                }
            }
            for (name, body) in own {
                macros.entry(name).or_insert(body);
            }
        }
    }
}
