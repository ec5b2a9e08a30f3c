import type { ControlPatch } from "../../model/api/control-patch";
import { formatControl, type ControlKind } from "../../model/config/controls";
import { listed } from "../../model/text/words";
import { changeControls } from "../../server/change-controls";
import type { StepHandlers } from "../findings";

declare module "../findings/model/remedy" {
  interface StepFields {
    change: { kind: ControlKind; name: string; patch: ControlPatch };
  }
}

export const remedySteps: StepHandlers = {
  change: {
    async run(call, { kind, name, patch }) {
      const changes = await changeControls({ ...call, body: patch }, kind, name);
      const what = kind === "engine" ? "the engine" : `${kind} ${name}`;
      const set = changes.map(({ setting, after }) => `set ${setting} of ${what} to ${formatControl(after)}`);
      const switched = patch.paused === undefined ? [] : [`${patch.paused ? "paused" : "resumed"} ${what}`];
      return { did: listed([...switched, ...set]) };
    },
  },
};
