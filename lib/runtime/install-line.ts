import { existsSync } from "node:fs";

type Installer = "apt" | "dnf" | "apk" | "pacman" | "brew";

/** The shell line that installs a package on this system, given its name in each package manager. */
export function installLine(names: Record<Installer, string>): string {
  if (process.platform === "darwin") return `brew install ${names.brew}`;
  const sudo = process.getuid?.() === 0 ? "" : "sudo ";
  if (existsSync("/usr/bin/dnf")) return `${sudo}dnf install -y ${names.dnf}`;
  if (existsSync("/sbin/apk")) return `${sudo}apk add ${names.apk}`;
  if (existsSync("/usr/bin/pacman")) return `${sudo}pacman -S ${names.pacman}`;
  return `${sudo}apt-get update && ${sudo}apt-get install -y ${names.apt}`;
}
