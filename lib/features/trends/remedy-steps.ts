import { transaction } from "../../../db/connection";
import { listed } from "../../model/text/words";
import type { StepHandlers } from "../findings";
import { storeSpells } from "./usual/spells";

declare module "../findings/model/remedy" {
  interface StepFields {
    "accept-slower": { spells: { task: string; since: number }[] };
  }
}

export const remedySteps: StepHandlers = {
  "accept-slower": {
    intent: ({ spells }) => ({ tasks: spells.map(({ task }) => task).sort() }),
    run: ({ sql, audit }, { spells }) =>
      transaction(sql, async (tx) => {
        await storeSpells(
          tx,
          spells.map((spell) => ({ ...spell, until: null })),
        );
        for (const { task, since } of spells)
          await audit(tx, {
            action: "task.accept-slower",
            target: task,
            detail: { since: new Date(since).toISOString() },
          });
        return {
          did: `accepted the present durations of ${listed(spells.map(({ task }) => task))} as usual`,
        };
      }),
  },
};
