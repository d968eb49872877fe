//! What a measurement was made on.

use std::{fs, time::SystemTime};

use minebatch::SimdLevel;
use serde::{Deserialize, Serialize};
use sysinfo::{
    CpuRefreshKind, MINIMUM_CPU_UPDATE_INTERVAL, MemoryRefreshKind, RefreshKind, System,
};

use super::cpus::{self, Cpus};

/// Each fact is of what the process may use, unless it is said to be the host's. A field is `None` where
/// the system doesn't tell, or an earlier release didn't record it.
#[derive(Serialize, Deserialize)]
pub(super) struct Machine {
    pub cpu: String,
    /// The hardware threads that the process may use.
    pub cores: usize,
    /// The vector levels that were timed, separated by commas.
    pub simd: String,
    os: Option<String>,
    arch: Option<String>,
    pub version: String,
    pub date: Option<String>,
    /// The host's.
    numa_nodes: Option<usize>,
    /// The cores that were in use just before the first measurement. Under a quota of CPU time the process has
    /// no cores of its own, and so neither this nor `physical_cores`.
    load: Option<f64>,
    /// In bytes.
    memory: Option<u64>,
    kernel: Option<String>,
    physical_cores: Option<usize>,
    /// The highest clock rate of the fastest core where that is known, and otherwise its rate at the start.
    clock_mhz: Option<u64>,
    /// Those of all the cores, separated by commas.
    governor: Option<String>,
    /// The highest clock rate of the slowest core, if that is lower.
    slowest_clock_mhz: Option<u64>,
    host_cores: Option<usize>,
    host_load: Option<f64>,
}

impl Machine {
    pub(super) fn new(levels: &[SimdLevel]) -> Machine {
        let mut system = System::new_with_specifics(
            RefreshKind::nothing()
                .with_cpu(CpuRefreshKind::nothing().with_cpu_usage().with_frequency())
                .with_memory(MemoryRefreshKind::nothing().with_ram()),
        );
        std::thread::sleep(MINIMUM_CPU_UPDATE_INTERVAL);
        system.refresh_cpu_usage();
        let nodes = fs::read_dir("/sys/devices/system/node").ok();
        let (cores, allowed) = (minebatch::available_cores(), Cpus::allowed(&system));
        let (has_quota, mut clocks) = (cores < allowed.0.len(), allowed.clocks());
        // `sysinfo` panics if it is asked for a container's limit without knowing the host's memory.
        let memory = Some(system.total_memory()).filter(|&bytes| bytes > 0);
        Machine {
            memory: memory
                .map(|all| system.cgroup_limits().map_or(all, |limits| limits.total_memory)),
            kernel: System::kernel_version(),
            physical_cores: allowed.physical_cores().filter(|_| !has_quota),
            clock_mhz: clocks.pop_last(),
            slowest_clock_mhz: clocks.pop_first(),
            governor: allowed.governors(),
            cpu: allowed.brands().unwrap_or("unknown".into()),
            cores,
            simd: Vec::from_iter(levels.iter().map(|level| level.name())).join(","),
            os: Some(std::env::consts::OS.into()),
            arch: Some(std::env::consts::ARCH.into()),
            version: env!("CARGO_PKG_VERSION").into(),
            date: Some(humantime::format_rfc3339_seconds(SystemTime::now()).to_string()),
            numa_nodes: nodes.map(|nodes| {
                nodes.flatten().filter(|node| node.path().join("cpulist").exists()).count()
            }),
            load: (!has_quota).then(|| cpus::load(allowed.0)),
            host_cores: Some(system.cpus().len()),
            host_load: Some(cpus::load(system.cpus())),
        }
    }

    /// The cores that other programs had in use, if those are enough to disturb the times.
    pub(super) fn disturbing_load(&self) -> Option<f64> {
        let (load, spare_cores) = match self.load {
            Some(load) => (load, 0),
            None => (self.host_load?, self.host_cores?.saturating_sub(self.cores)),
        };
        Some(load).filter(|&load| load > spare_cores as f64 + 0.5_f64.max(self.cores as f64 / 20.0))
    }

    /// The host's cores, if the process may not use them all.
    fn larger_host(&self) -> Option<usize> {
        self.host_cores.filter(|&all| all > self.cores)
    }

    pub(super) fn title(&self, simd: &str) -> String {
        let Machine { version, cpu, cores, .. } = self;
        let of_host = self.larger_host().map(|all| format!(" of {all}")).unwrap_or_default();
        format!("minebatch {version} on {cpu}, {cores}{of_host} cores, {simd}")
    }

    /// A line for what the process may use, and one for the host.
    pub(super) fn details(&self) -> [String; 2] {
        let in_use = |load: f64| format!("cores in use before: {load:.1}");
        let slowest = self.slowest_clock_mhz.map(|mhz| format!("{mhz} to ")).unwrap_or_default();
        let own = [
            Some(format!("hardware threads: {}", self.cores)),
            self.physical_cores.map(|cores| format!("physical cores: {cores}")),
            self.clock_mhz.map(|mhz| format!("{slowest}{mhz} MHz")),
            self.governor.as_ref().map(|governor| format!("governor: {governor}")),
            self.memory.map(|bytes| format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30))),
            self.load.map(in_use),
        ];
        let host = [
            self.larger_host().map(|all| format!("hardware threads: {all}")),
            self.larger_host().and(self.host_load).map(in_use),
            self.numa_nodes.map(|nodes| format!("NUMA nodes: {nodes}")),
            self.kernel.as_ref().map(|kernel| format!("kernel {kernel}")),
            self.date.clone(),
        ];
        let list =
            |facts: &[Option<String>]| Vec::from_iter(facts.iter().flatten().cloned()).join(", ");
        [format!("For this process: {}", list(&own)), format!("Host: {}", list(&host))]
    }
}
