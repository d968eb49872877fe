//! What the system tells of the CPUs that this process may run on.

use std::{collections::BTreeSet, fs};

use sysinfo::{Cpu, System};

/// The CPUs in the process's affinity mask.
pub(super) struct Cpus<'s>(pub Vec<&'s Cpu>);

impl<'s> Cpus<'s> {
    #[cfg(target_os = "linux")]
    pub(super) fn allowed(system: &'s System) -> Cpus<'s> {
        use rustix::thread::{CpuSet, sched_getaffinity};

        let mask = sched_getaffinity(None).ok();
        let is_allowed = |cpu: &&Cpu| match (&mask, cpu.name().trim_start_matches("cpu").parse()) {
            (Some(mask), Ok(number @ ..CpuSet::MAX_CPU)) => mask.is_set(number),
            _ => true,
        };
        Cpus(system.cpus().iter().filter(is_allowed).collect())
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn allowed(system: &'s System) -> Cpus<'s> {
        Cpus(system.cpus().iter().collect())
    }

    /// The distinct contents of a file that Linux has for each CPU, if all of them have it.
    fn distinct(&self, file: &str) -> Option<BTreeSet<String>> {
        let read = |cpu: &&Cpu| {
            let text = fs::read_to_string(format!("/sys/devices/system/cpu/{}/{file}", cpu.name()));
            Some(text.ok()?.trim().to_owned())
        };
        self.0.iter().map(read).collect::<Option<BTreeSet<_>>>().filter(|found| !found.is_empty())
    }

    /// The name of each kind of core.
    pub(super) fn brands(&self) -> Option<String> {
        let mut brands = BTreeSet::from_iter(self.0.iter().map(|cpu| cpu.brand().trim()));
        brands.remove("");
        (!brands.is_empty()).then(|| Vec::from_iter(brands).join(" + "))
    }

    pub(super) fn physical_cores(&self) -> Option<usize> {
        if cfg!(target_os = "linux") {
            self.distinct("topology/thread_siblings_list").map(|cores| cores.len())
        } else {
            System::physical_core_count()
        }
    }

    /// Their highest clock rates in MHz where those are known, and otherwise their present ones.
    pub(super) fn clocks(&self) -> BTreeSet<u64> {
        let mut clocks: BTreeSet<u64> = match self.distinct("cpufreq/cpuinfo_max_freq") {
            Some(all) => {
                all.iter().filter_map(|khz| Some(khz.parse::<u64>().ok()? / 1000)).collect()
            }
            // On other CPUs, what `sysinfo` finds in Linux's `/proc/cpuinfo` is BogoMIPS, which is no clock rate.
            None if cfg!(all(target_os = "linux", not(target_arch = "x86_64"))) => BTreeSet::new(),
            None => self.0.iter().map(|cpu| cpu.frequency()).max().into_iter().collect(),
        };
        clocks.remove(&0);
        clocks
    }

    pub(super) fn governors(&self) -> Option<String> {
        self.distinct("cpufreq/scaling_governor").map(|names| Vec::from_iter(names).join(","))
    }
}

/// How many of these CPUs are in use, to two decimals.
pub(super) fn load<'s>(cpus: impl IntoIterator<Item = &'s Cpu>) -> f64 {
    cpus.into_iter().map(|cpu| f64::from(cpu.cpu_usage())).sum::<f64>().round() / 100.0
}
