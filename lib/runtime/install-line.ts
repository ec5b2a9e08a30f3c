import { existsSync } from "node:fs";

type Installer = "apt" | "dnf" | "apk" | "pacman" | "brew";

const COMMANDS: [Installer, program: string, command: string][] = [
  ["dnf", "/usr/bin/dnf", "dnf install -y"],
  ["apk", "/sbin/apk", "apk add"],
  ["pacman", "/usr/bin/pacman", "pacman -S"],
];

/** The shell line that installs a package on this system, given its name in each package manager. */
export function installLine(names: Record<Installer, string>): string {
  if (process.platform === "darwin") return `brew install ${names.brew}`;
  const sudo = process.getuid?.() === 0 ? "" : "sudo ";
  for (const [installer, program, command] of COMMANDS) {
    if (existsSync(program)) return `${sudo}${command} ${names[installer]}`;
  }
  return `${sudo}apt-get update && ${sudo}apt-get install -y ${names.apt}`;
}
