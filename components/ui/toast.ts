import type { ReactNode } from "react";
import { createStore } from "./store";
import type { Tone } from "./tone";

export const toasts = createStore<{ id: number; message: ReactNode; tone: Tone }[]>([]);
let lastId = 0;

export function toast(message: ReactNode, tone: Tone = "ok"): void {
  toasts.set([...toasts.get().slice(-3), { id: ++lastId, message, tone }]);
}
