import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "../../lib/runtime/ports";
import { spawnProcess } from "../../lib/test-support/processes";
import { until } from "../../lib/test-support/until";

/** An nginx on loopback that compresses all it can, and passes on nothing but the prefix of `consoleUrl`. */
export async function startNginx(consoleUrl: string): Promise<{ origin: string; stop(): Promise<void> }> {
  const { origin: upstream, pathname: prefix } = new URL(consoleUrl);
  const folder = mkdtempSync(join(tmpdir(), "signalbox-nginx-"));
  const port = await freePort();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
    http {
      access_log off; ${temporary.join(" ")}
      gzip on; gzip_types *; gzip_min_length 0; gzip_proxied any;
      server {
        listen 127.0.0.1:${port};
        location / { return 404; }
        location ${prefix} {
          proxy_pass ${upstream};
          proxy_http_version 1.1;
          proxy_set_header Host $http_host;
          proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
          proxy_set_header X-Forwarded-Proto $scheme;
        }
      }
    }`,
  );
  // Debian keeps it off an ordinary user's PATH.
  const program = existsSync("/usr/sbin/nginx") ? "/usr/sbin/nginx" : "nginx";
  const nginx = spawnProcess(program, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"]);
  const origin = `http://127.0.0.1:${port}`;
  await until("nginx answers", () =>
    fetch(origin).catch(() => Promise.reject(new Error(nginx.output() || "Is nginx installed?"))),
  );
  return {
    origin,
    async stop() {
      await nginx.kill();
      rmSync(folder, { recursive: true });
    },
  };
}
