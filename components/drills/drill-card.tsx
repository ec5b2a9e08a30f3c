"use client";

import type { DrillView } from "@/lib/demo/model";
import { Play, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { url } from "../api/url";
import { useAction } from "../api/use-action";
import { Badge, Button, Link } from "../ui";

export function DrillCard({ drill }: { drill: DrillView }): ReactNode {
  const { name, title, status, view } = drill;
  const start = useAction(() => api.post("/drills/:name/start", { params: { name } }), {
    success: ({ changes }) => [`The drill “${title}” has started.`, ...changes].join(" "),
    // Its finding, and what to do about it, show at the top of the page.
    onSuccess: () => window.scrollTo({ top: 0 }),
  });

  return (
    <li className="flex flex-col gap-1.5 border-r border-b p-3">
      <div className="flex min-h-6.5 flex-wrap items-center gap-2">
        <h3 className="grow font-semibold">{title}</h3>
        {status === null ? (
          <Button
            size="sm"
            icon={Play}
            aria-label={`Start ${title}`}
            busy={start.busy}
            onClick={() => start.run()}
          >
            Start
          </Button>
        ) : (
          <Badge tone="warn" icon={TriangleAlert}>
            {status}
          </Badge>
        )}
      </div>
      <p>{drill.summary}</p>
      <p className="text-xs text-muted">
        <span className="font-medium text-ink">
          Watch <Link href={url(view.path)}>{view.label}</Link>.
        </span>{" "}
        {drill.watch}
      </p>
    </li>
  );
}
