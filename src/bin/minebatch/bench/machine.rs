//! What a measurement was made on.

use std::{fs, time::SystemTime};

use minebatch::SimdLevel;
use serde::Serialize;
use sysinfo::{CpuRefreshKind, MINIMUM_CPU_UPDATE_INTERVAL, RefreshKind, System};

#[derive(Serialize)]
pub(super) struct Machine {
    pub cpu: String,
    pub cores: usize,
    /// The vector levels that were timed, separated by commas.
    pub simd: String,
    os: &'static str,
    arch: &'static str,
    pub version: &'static str,
    pub date: String,
    /// The number of NUMA nodes, which is only known on Linux.
    numa_nodes: Option<usize>,
    /// The cores that were in use just before the first measurement.
    pub load: f32,
}

impl Machine {
    pub(super) fn new(levels: &[SimdLevel]) -> Machine {
        let mut system = System::new_with_specifics(
            RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing().with_cpu_usage()),
        );
        std::thread::sleep(MINIMUM_CPU_UPDATE_INTERVAL);
        system.refresh_cpu_usage();
        let nodes = fs::read_dir("/sys/devices/system/node").ok();
        Machine {
            cpu: system.cpus().first().map_or("unknown", |cpu| cpu.brand().trim()).to_owned(),
            cores: minebatch::available_cores(),
            simd: Vec::from_iter(levels.iter().map(|level| level.name())).join(","),
            os: std::env::consts::OS,
            arch: std::env::consts::ARCH,
            version: env!("CARGO_PKG_VERSION"),
            date: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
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
        let nodes =
            self.numa_nodes.map(|nodes| format!(", NUMA nodes: {nodes}")).unwrap_or_default();
        format!("{}{nodes}, cores in use before: {:.1}", self.date, self.load)
    }
}
