"use client";

import { useQuery } from "@tanstack/react-query";
import { CircleUser, Keyboard, LogOut, Monitor, Moon, Search, Sun, SunMoon } from "lucide-react";
import NextLink from "next/link";
import type { ReactNode } from "react";
import type { Session } from "@/lib/model/api/session";
import { api, signOut } from "../api/client";
import { url } from "../api/url";
import { useAction } from "../api/use-action";
import { Button } from "../ui/button";
import { showDialog } from "../ui/dialog";
import { Menu } from "../ui/menu";
import { Kbd } from "../ui/notice";
import { Freshness } from "./freshness";
import { HelpDialog } from "./help-dialog";
import { Logo } from "./logo";
import { Palette } from "./palette";
import { setTheme } from "./theme";

const THEMES = [
  { label: "Light", icon: Sun, onSelect: () => setTheme("light") },
  { label: "Dark", icon: Moon, onSelect: () => setTheme("dark") },
  { label: "Follow the system", icon: Monitor, onSelect: () => setTheme("system") },
];

export function Header(): ReactNode {
  const session = useQuery({ queryKey: ["session"], queryFn: () => api.get<Session>("/session") }).data;
  const leave = useAction(signOut);
  const account = [
    { label: "Keyboard shortcuts", icon: Keyboard, onSelect: () => showDialog(<HelpDialog />) },
    {
      label: session ? `Sign out ${session.actor}` : "Sign out",
      icon: LogOut,
      onSelect: () => leave.run(),
    },
  ];
  const openPalette = (): void => showDialog(<Palette />);
  return (
    <header className="sticky top-0 z-20 flex h-12 items-center gap-1 border-b bg-surface px-3">
      <NextLink href={url("/")} prefetch={false} className="min-w-6 overflow-clip lg:w-51">
        <Logo />
      </NextLink>
      <button
        type="button"
        onClick={openPalette}
        className="flex h-8 w-80 items-center gap-2 rounded-md border bg-canvas px-2.5 text-muted hover:border-edge max-md:hidden max-lg:ml-4"
      >
        <Search aria-hidden className="size-3.5" />
        <span className="mr-auto">Go to a view, job or action</span>
        <Kbd>Ctrl K</Kbd>
      </button>
      <div className="mr-1 ml-auto">
        <Freshness />
      </div>
      <Button
        variant="ghost"
        icon={Search}
        aria-label="Go to a view, job or action"
        onClick={openPalette}
        className="md:hidden"
      />
      <Menu label="Theme" icon={SunMoon} size="md" items={THEMES} />
      <Menu label="Account" icon={CircleUser} size="md" items={account} />
    </header>
  );
}
