//! The peer. It runs in one Python process, whose start is not timed.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, ChildStdout, Command, Stdio};

use super::Cost;

/// For each query, it prints the seconds, the processor's seconds and the first value.
const SCRIPT: &str = "
import sys, time, duckdb
for query in sys.stdin:
    start, spent = time.perf_counter(), time.process_time()
    with duckdb.connect() as database:
        database.execute('set enable_progress_bar = false')
        answer = database.execute(query).fetchall()[0][0]
    print(time.perf_counter() - start, time.process_time() - spent, answer, flush=True)
";

pub struct DuckDb {
    python: Child,
    replies: BufReader<ChildStdout>,
}

impl DuckDb {
    /// `MADS_BENCH_PYTHON` names another interpreter, which must have duckdb.
    pub fn start() -> Self {
        let interpreter = std::env::var("MADS_BENCH_PYTHON").unwrap_or_else(|_| {
            let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/python-tools");
            let mut install = Command::new(script);
            let output = install
                .arg("bench")
                .stderr(Stdio::inherit())
                .output()
                .unwrap();
            assert!(output.status.success(), "DuckDB could not be installed");
            String::from_utf8(output.stdout).unwrap().trim().to_owned()
        });
        let mut python = Command::new(interpreter)
            .args(["-c", SCRIPT])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(python.stdout.take().unwrap());
        Self { python, replies }
    }

    pub fn cost_of(&mut self, query: &str) -> Cost {
        self.ask(query).0
    }

    pub fn number(&mut self, query: &str) -> f64 {
        self.ask(query).1
    }

    fn ask(&mut self, query: &str) -> (Cost, f64) {
        writeln!(self.python.stdin.as_mut().unwrap(), "{query}").unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        let numbers = Vec::from_iter(reply.split_whitespace().map_while(|it| it.parse().ok()));
        let [seconds, processor_seconds, answer] = numbers[..] else {
            panic!("DuckDB has no answer to {query}");
        };
        let cost = Cost {
            seconds,
            processor_seconds,
        };
        (cost, answer)
    }
}

impl Drop for DuckDb {
    fn drop(&mut self) {
        // Waiting closes its input, at whose end it leaves.
        let _ = self.python.wait();
    }
}
