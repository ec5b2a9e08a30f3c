import { transaction } from "../../../db/connection";
import { counted, listed } from "../../model/text/words";
import type { StepHandlers } from "../findings";
import { askToFlush, MOVE_MS } from "./api/actions";
import { changeAndAudit } from "./change-settings";
import { readEventSettings } from "./event-settings";
import type { EventSettingsPatch } from "./model/api";
import { moveEvents } from "./storage/move-events";

declare module "../findings/model/remedy" {
  interface StepFields {
    "change-event-settings": { patch: EventSettingsPatch };
    "flush-events": object;
  }
}

export const remedySteps: StepHandlers = {
  "change-event-settings": {
    async run(call, { patch }) {
      await transaction(call.sql, (sql) => changeAndAudit({ ...call, sql }, patch));
      const verb = Object.values(patch).every((value) => value === null) ? "reset" : "changed";
      return { did: `${verb} ${listed(Object.keys(patch), 9)}` };
    },
  },
  "flush-events": {
    async run({ sql, audit }) {
      const collectors = (await askToFlush(sql)).length;
      const aggregate = (await readEventSettings(sql)).aggregationEnabled;
      const moved = await moveEvents(sql, { aggregate }, AbortSignal.timeout(MOVE_MS));
      await audit(sql, { action: "event.flush", detail: { collectors, moved } });
      return {
        did: `asked ${counted(collectors, "collector")} to flush, and moved ${counted(moved, "staged event")}`,
      };
    },
  },
};
