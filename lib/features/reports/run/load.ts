/** For a feature whose own job runs a report. Only a worker may load it. */
export const loadRunning = (): Promise<typeof import("./run-report")> => import("./run-report");
