/** Node's own options for a worker process. */
export function workerFlags(_env: NodeJS.ProcessEnv): string[] {
  return ["--enable-source-maps"];
}
