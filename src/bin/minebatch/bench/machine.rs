//! What a measurement was made on.

use std::{fs, time::SystemTime};

use minebatch::SimdLevel;
use serde::{Deserialize, Serialize};
use sysinfo::{
    CpuRefreshKind, MINIMUM_CPU_UPDATE_INTERVAL, MemoryRefreshKind, RefreshKind, System,
};

/// A field is `None` where the system doesn't tell, or an earlier release didn't record it.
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
    numa_nodes: Option<usize>,
    /// The cores that were in use just before the first measurement.
    #[serde(default)]
    pub load: f32,
    /// In bytes.
    memory: Option<u64>,
    kernel: Option<String>,
    physical_cores: Option<usize>,
    /// The highest clock rate where that is known, and otherwise the one at the start.
    clock_mhz: Option<u64>,
    governor: Option<String>,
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
        let cpufreq = |name| {
            Some(
                fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cpufreq/{name}"))
                    .ok()?
                    .trim()
                    .to_owned(),
            )
        };
        let highest_khz = cpufreq("cpuinfo_max_freq").and_then(|khz| khz.parse::<u64>().ok());
        let present_mhz = system.cpus().iter().map(|cpu| cpu.frequency()).max();
        Machine {
            memory: Some(system.total_memory()),
            kernel: System::kernel_version(),
            physical_cores: System::physical_core_count(),
            clock_mhz: highest_khz.map(|khz| khz / 1000).or(present_mhz).filter(|&mhz| mhz > 0),
            governor: cpufreq("scaling_governor"),
            cpu: system.cpus().first().map_or("unknown", |cpu| cpu.brand().trim()).to_owned(),
            cores: minebatch::available_cores(),
            simd: Vec::from_iter(levels.iter().map(|level| level.name())).join(","),
            os: Some(std::env::consts::OS.into()),
            arch: Some(std::env::consts::ARCH.into()),
            version: env!("CARGO_PKG_VERSION").into(),
            date: Some(humantime::format_rfc3339_seconds(SystemTime::now()).to_string()),
            numa_nodes: nodes.map(|nodes| {
                nodes.flatten().filter(|node| node.path().join("cpulist").exists()).count()
            }),
            load: system.cpus().iter().map(|cpu| cpu.cpu_usage()).sum::<f32>().round() / 100.0,
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.load > 0.5_f32.max(self.cores as f32 / 20.0)
    }

    pub(super) fn title(&self, simd: &str) -> String {
        format!("minebatch {} on {}, {} cores, {simd}", self.version, self.cpu, self.cores)
    }

    pub(super) fn details(&self) -> String {
        let facts = [
            self.date.clone(),
            self.physical_cores.map(|cores| format!("physical cores: {cores}")),
            self.numa_nodes.map(|nodes| format!("NUMA nodes: {nodes}")),
            self.clock_mhz.map(|mhz| format!("{mhz} MHz")),
            self.governor.as_ref().map(|governor| format!("governor: {governor}")),
            self.memory.map(|bytes| format!("{:.0} GiB", bytes as f64 / f64::from(1 << 30))),
            self.kernel.as_ref().map(|kernel| format!("kernel {kernel}")),
            Some(format!("cores in use before: {:.1}", self.load)),
        ];
        Vec::from_iter(facts.into_iter().flatten()).join(", ")
    }
}
