import { until } from "../../../lib/test-support/until";
import type { Fault } from "../faults";

/**
 * No fault, but a guard broken on purpose, which the checker must notice: the database forgets the first two steps
 * of an order that waits for its payment, and what its keys are made from.
 */
export const FORGOTTEN_STEPS: Fault = {
  strike: ({ rig: { sql } }) =>
    until("a waiting order has lost its steps", async () => {
      const { count } = await sql`
        with waiting as (select job_id from signalbox.step where name = 'paid' and state = 'waiting' limit 1),
          reseeded as (update signalbox.step_job set seed = gen_random_uuid() where job_id in (table waiting))
        delete from signalbox.step where job_id in (table waiting) and name in ('reserve', 'charge')`;
      return count > 0;
    }),
};
