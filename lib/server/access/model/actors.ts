/** The names under which Signalbox itself acts. All its others hold a colon, which no user's name may. */
const BUILT_IN_ACTORS = [
  "admin",
  "anonymous",
  "config",
  "console",
  "demo",
  "library",
  "signalbox",
  "migrate --prune",
  "its caller",
  "the deadline for its start",
];

export function isBuiltInActor(name: string): boolean {
  return BUILT_IN_ACTORS.includes(name.normalize("NFKC").toLowerCase());
}

/** What the audit log calls a person. A proxy, or an earlier release, may have given them a built-in actor's name. */
export function actorOfUser(name: string): string {
  return isBuiltInActor(name) ? `user:${name}` : name;
}
