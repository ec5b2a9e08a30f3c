/** Something that runs until stopped. `stop` is safe to call twice, and resolves when all has ended. */
export interface Service {
  stop(): Promise<void>;
}
