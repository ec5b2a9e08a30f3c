import type { StepInfo } from "../../../model/jobs/steps";

/** A UUID of version 8, since some providers take no other form. */
function keyOf(seed: string, name: string): string {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  const hex = hash.update(`${seed}\n${name}`).digest("hex");
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

/** The key and the signal are made on first use, as most steps need neither. */
export function stepInfo(seed: string, name: string, attempt: number, signal: () => AbortSignal): StepInfo {
  let made: AbortSignal | undefined;
  return {
    attempt,
    get key() {
      return keyOf(seed, name);
    },
    get signal() {
      return (made ??= signal());
    },
  };
}
