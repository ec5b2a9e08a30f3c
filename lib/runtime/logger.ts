export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

/** Timestamped lines on standard error, which leaves standard output to a command's result. */
export function createLog(source: string): Log {
  const writer =
    (level: string) =>
    (message: string): void => {
      process.stderr.write(`${new Date().toISOString()} ${level.padEnd(5)} ${source}: ${message}\n`);
    };
  return { info: writer("info"), warn: writer("warn"), error: writer("error") };
}
