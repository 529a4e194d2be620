//! A real S3 server on loopback, with fixed keys.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};

/// The server's secret access key, which must never be printed.
pub const SECRET_KEY: &str = "hunter2-secret-key";
const ACCESS_KEY: &str = "test-access-key";
const BUCKET: &str = "kernels";
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// A running MinIO with one empty bucket. Dropping it ends the server.
#[derive(Debug)]
pub struct Minio {
    process: Child,
    endpoint: String,
    _data: tempfile::TempDir,
}

impl Minio {
    /// Starts the program that `RTC_TEST_MINIO` names, and waits until it answers.
    pub fn start() -> Self {
        let start = Instant::now();
        let mut server = Self::spawn();
        while block_on(server.client().list_with_delimiter(None)).is_err() {
            assert!(start.elapsed() < START_TIMEOUT, "MinIO did not start");
            // Another test may have taken the port.
            if server
                .process
                .try_wait()
                .expect("it is our child")
                .is_some()
            {
                server = Self::spawn();
            }
            thread::sleep(Duration::from_millis(50));
        }
        server
    }

    /// Has `command` use the bucket as its remote cache.
    pub fn serve<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        without_cloud_settings(command)
            .env("RTC_REMOTE_CACHE", format!("s3://{BUCKET}/team/cache"))
            .env("AWS_ENDPOINT_URL", &self.endpoint)
            .env("AWS_ALLOW_HTTP", "true")
            .env("AWS_ACCESS_KEY_ID", ACCESS_KEY)
            .env("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
    }

    /// The names of the bucket's objects.
    pub fn objects(&self) -> Vec<String> {
        let mut names = Vec::new();
        let mut folders = vec![Path::default()];
        while let Some(folder) = folders.pop() {
            let listed = block_on(self.client().list_with_delimiter(Some(&folder)));
            let listed = listed.expect("the bucket can be listed");
            folders.extend(listed.common_prefixes);
            names.extend(
                listed
                    .objects
                    .iter()
                    .map(|object| object.location.to_string()),
            );
        }
        names
    }

    /// Replaces an object's bytes with what `change` makes of them.
    pub fn change(&self, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
        let client = self.client();
        let name = Path::from(name);
        let changed = block_on(async {
            let mut bytes = client.get(&name).await?.bytes().await?.to_vec();
            change(&mut bytes);
            client.put(&name, bytes.into()).await
        });
        changed.expect("the object can be read and written");
    }

    /// Ends the server without warning.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// The server's process.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    fn spawn() -> Self {
        let program = env::var_os("RTC_TEST_MINIO").expect("RTC_TEST_MINIO names MinIO's server");
        let data = tempfile::tempdir().expect("there is a temporary folder");
        let drive = data.path().join("drive");
        fs::create_dir_all(drive.join(BUCKET)).expect("the folder can be written");
        let free = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
        let address = free.expect("loopback has a free port").to_string();
        let process = Command::new(program)
            .args(["server", "--quiet", "--address", &address])
            .arg(drive)
            .env_clear()
            .env("HOME", data.path())
            .env("MINIO_ROOT_USER", ACCESS_KEY)
            .env("MINIO_ROOT_PASSWORD", SECRET_KEY)
            .env("MINIO_BROWSER", "off")
            .env("MINIO_UPDATE", "off")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("MinIO starts");
        Self {
            process,
            endpoint: format!("http://{address}"),
            _data: data,
        }
    }

    fn client(&self) -> AmazonS3 {
        let no_retries = RetryConfig {
            max_retries: 0,
            ..RetryConfig::default()
        };
        let builder = AmazonS3Builder::new()
            .with_bucket_name(BUCKET)
            .with_endpoint(&self.endpoint)
            .with_allow_http(true)
            .with_access_key_id(ACCESS_KEY)
            .with_secret_access_key(SECRET_KEY)
            .with_retry(no_retries);
        builder.build().expect("the settings are complete")
    }
}

impl Drop for Minio {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Keeps `command` from using this machine's own credentials, stores or proxies.
pub fn without_cloud_settings(command: &mut Command) -> &mut Command {
    const PREFIXES: [&str; 6] = [
        "AWS_",
        "AZURE_",
        "GOOGLE_",
        "SERVICE_ACCOUNT",
        "IDENTITY_",
        "RTC_REMOTE_CACHE",
    ];
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if PREFIXES.iter().any(|prefix| text.starts_with(prefix)) {
            command.env_remove(&name);
        }
    }
    command.env("NO_PROXY", "127.0.0.1")
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.expect("a runtime starts").block_on(work)
}
