import type { Sql } from "../../../../db/connection";
import { messageOf } from "../../../model/errors";
import { LATE_FAULTS } from "../../../model/jobs/late-fault";
import { errorHeading } from "../../../model/text/error-text";
import { Batcher } from "../../../runtime/batcher";
import type { Log } from "../../../runtime/logger";
import { storeLateFault, type LateFaultRow } from "../../store";

/** Past this many in an outage, the log alone has them. */
const MOST_UNWRITTEN = 1000;

/** Logs late faults, and stores each with its job. */
export class LateFaultWriter {
  private readonly batcher: Batcher<LateFaultRow>;
  private failing = false;

  constructor(
    sql: Sql,
    private readonly log: Log,
  ) {
    this.batcher = new Batcher({
      parallel: 1,
      maxItems: 20,
      maxWeight: Infinity,
      weigh: () => 0,
      write: async (faults) => {
        for (const fault of faults) await storeLateFault(sql, fault);
        this.failing = false;
      },
      onFault: (error) => {
        if (!this.failing) log.warn(`Cannot store a late fault, will keep trying: ${messageOf(error)}`);
        this.failing = true;
      },
    });
  }

  add(fault: LateFaultRow, task: string): void {
    const { jobId, kind, worker, error } = fault;
    this.log.warn(
      `Job ${jobId} (${task}) had ended when code that it left running ${LATE_FAULTS[kind]}: ${errorHeading(error).slice(0, 500)}`,
      { jobId, task, worker },
    );
    if (this.batcher.backlog < MOST_UNWRITTEN) this.batcher.add(fault);
  }

  flush(): Promise<void> {
    return this.batcher.flush();
  }

  abandon(): void {
    this.batcher.abandon();
  }
}
