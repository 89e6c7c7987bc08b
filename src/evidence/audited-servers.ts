// An audit log does not name its server.

import type { AuditLogs } from './audit-logs.ts';
import type { Logs } from './logs.ts';
import { type Server, serversInAuditLog } from './server.ts';

interface Writers {
  nameOf(writer: string): string;
  isApiServer(writer: string): boolean;
}

/** For each audit log's name, that of the API server whose own log was given too, where anything pairs them. */
export function pairAuditLogs(
  { audit, logs, servers }: { audit: AuditLogs; logs: Logs; servers: Server[] },
  known: Writers,
): Map<string, string> {
  const namesOf = (writers: string[]): string[] => [...new Set(writers.map((writer) => known.nameOf(writer)))];
  const auditLogs = audit.all.map(({ writer }) => writer);
  const apiServers = namesOf(logs.all.map(({ writer }) => writer).filter((writer) => known.isApiServer(writer)));
  const [ofAuditLogs, ofApiServers] = [marksOf(namesOf(auditLogs)), marksOf(apiServers)];

  const serversOf = (writer: string): string[] => {
    const sharers = serversInAuditLog(servers, logs.get(writer)).filter(({ name }) => known.isApiServer(name));
    if (sharers.length > 0) return namesOf(sharers.map(({ name }) => name));
    // The mark of a lone log is empty, so one of each is a pair too.
    return apiServers.filter((name) => ofApiServers.get(name) === ofAuditLogs.get(known.nameOf(writer)));
  };
  return new Map(
    auditLogs.flatMap((writer) => {
      const [server, another] = serversOf(writer);
      return server && !another ? [[known.nameOf(writer), server]] : [];
    }),
  );
}

/** What sets each name apart from the others: `1` of `audit-1.log`, or `cp1` of `cp1/kube-apiserver.log`. */
function marksOf(names: string[]): Map<string, string> {
  const wordLists = names.map((name) => name.split(/[^a-z\d]+/i));
  const isShared = (word: string, at: number): boolean => wordLists.every((words) => words.at(at) === word);
  const markOf = (words: string[]): string => {
    const from = words.findIndex((word, index) => !isShared(word, index));
    const to = words.findLastIndex((word, index) => !isShared(word, index - words.length));
    return names.length === 1 ? '' : `#${words.slice(from, to + 1)}`;
  };
  return new Map(wordLists.map((words, index) => [names[index] ?? '', markOf(words)]));
}
