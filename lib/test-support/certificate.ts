import { execFileSync } from "node:child_process";

export interface Certificate {
  key: string;
  cert: string;
}

/** A self-signed certificate for localhost, mail.test and hooks.test. */
export function makeCertificate(): Certificate {
  const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test";
  const names = "-addext subjectAltName=DNS:localhost,DNS:mail.test,DNS:hooks.test -keyout -";
  const pem = execFileSync("openssl", `${flags} ${names}`.split(" "), { encoding: "utf8", stdio: "pipe" });
  const split = pem.indexOf("-----BEGIN CERTIFICATE");
  return { key: pem.slice(0, split), cert: pem.slice(split) };
}
