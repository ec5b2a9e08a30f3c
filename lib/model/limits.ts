const KIB = 1024;
const MIB = 1024 * KIB;

/** Input past these is refused. Errors and logs, which the engine collects, are cut and marked instead. */
export const LIMITS = {
  payloadBytes: MIB,
  payloadDepth: 64,
  nameLength: 200,
  tags: 20,
  batchJobs: 10_000,
  batchEvents: 100_000,
  requestBytes: 32 * MIB,
  unpackedBytes: 128 * MIB,
  reportBytes: 25 * MIB,
  errorBytes: 64 * KIB,
  logLines: 1000,
  logBytes: MIB,
  ruleDepth: 10,
  fanOutItems: 1_000_000,
  fanOutStages: 100,
  steps: 10_000,
  keysOfWait: 100,
} as const;
