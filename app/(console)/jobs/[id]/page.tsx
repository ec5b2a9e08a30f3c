import type { Metadata } from "next";
import type { ReactNode } from "react";
import { JobView } from "@/components/job/job-view";

interface Props {
  params: Promise<{ id: string }>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return { title: `Job #${(await params).id}` };
}

export default async function JobPage({ params }: Props): Promise<ReactNode> {
  return <JobView id={(await params).id} />;
}
