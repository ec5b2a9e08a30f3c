import type { ControlPatch } from "@/lib/model/api/control-patch";
import type { ControlKind } from "@/lib/model/config/controls";
import { api } from "../api/client";

export function patchControls(kind: ControlKind, name: string, body: ControlPatch): Promise<unknown> {
  return kind === "engine"
    ? api.patch("/engine", { body })
    : api.patch(`/${kind}s/:name`, { params: { name }, body });
}
