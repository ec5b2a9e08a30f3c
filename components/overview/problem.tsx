import clsx from "clsx";
import type { ReactNode } from "react";
import { TONE_ICON } from "../ui/notice";
import { TONE_FILL, TONE_TEXT } from "../ui/tone";

interface ProblemProps {
  tone: "bad" | "warn";
  /** What is wrong, in a sentence. */
  title: ReactNode;
  /** Where to look, and the cure. */
  actions?: ReactNode;
  /** What it does to others. */
  children: ReactNode;
}

export function Problem({ tone, title, actions, children }: ProblemProps): ReactNode {
  const Icon = TONE_ICON[tone];
  return (
    <li className="flex gap-3 px-3 py-2.5">
      <Icon
        role="img"
        aria-label={tone === "bad" ? "Critical" : "Warning"}
        className={clsx("mt-1 size-7 shrink-0 rounded-md p-1.5", TONE_FILL[tone], TONE_TEXT[tone])}
      />
      <div className="flex min-w-0 grow flex-wrap items-center gap-x-6 gap-y-2">
        <div className="min-w-0 grow basis-96 wrap-anywhere">
          <p className="font-semibold">{title}</p>
          <p className="line-clamp-3 text-muted">{children}</p>
        </div>
        {actions && <div className="flex flex-wrap gap-1.5">{actions}</div>}
      </div>
    </li>
  );
}
