import { getErrorMessage, UserError } from '../core/errors.ts';
import type { OpenRepo } from '../git/open-repo.ts';
import { connectByInvite } from '../link/connect.ts';
import { formatInvite, parseInvite } from '../link/invite.ts';
import type { HiveState } from '../protocol/state.ts';
import type { RunningHost } from '../server/open-host.ts';
import { joinHost, requireClearedHistory } from '../sync/commands/team.ts';
import { flushPendingSaves, synchronize } from '../sync/commands/wait.ts';
import type { SyncServices } from '../sync/engine/services.ts';
import type { Connect } from '../sync/host-connection/connection-types.ts';
import type { StateDirectory } from './state-directory.ts';

const HOST_SWITCH_TIMEOUT_MS = 5000;

/** Selects this machine's host: the embedded host (private or listening), or the remote host in the invite. */
export class Team {
  private invite: string | undefined;

  constructor(
    private readonly sync: SyncServices,
    private readonly embeddedHost: RunningHost,
    private readonly stateDirectory: StateDirectory,
    private readonly repository: OpenRepo,
    private serverUrl: string | null,
  ) {
    this.invite = stateDirectory.readFile('invite');
    sync.purger.openIdleHost = async () => {
      if (!this.invite) return undefined;
      const joinRequest = { ...sync.reporter.buildJoinRequest(), branch: null, isNewToBranch: false };
      const probe = sync.egress.openProbe(
        () => embeddedHost.connect(),
        joinRequest,
        () => undefined,
      );
      await sync.notifier.waitUntil(() => probe.isOnline || probe.isOffline);
      return probe;
    };
  }

  get view(): HiveState['team'] {
    if (this.invite) return { role: 'member', address: this.getHostAddress(this.invite) };
    return this.embeddedHost.address
      ? { role: 'host', address: this.embeddedHost.address }
      : { role: 'alone' };
  }

  /**
   * Restores the previous mount's team role. A listen failure is reported as a problem and does not fail the
   * mount.
   */
  async resume(): Promise<Connect> {
    const { sync } = this;
    await this.embeddedHost
      .resume()
      .catch((error: unknown) => sync.problems.set('listen', getErrorMessage(error)));
    if (this.view.role !== 'alone') await sync.reporter.loadRootCommits();
    return this.createConnector(this.invite);
  }

  async startHosting(address: string | undefined): Promise<{ address: string; invite: string }> {
    if (this.invite) throw new UserError('This machine has joined another hive. Run `hive leave` first.');
    await this.prepareForSharing();
    const { sync } = this;
    const wasShared = sync.host.isShared;
    await synchronize(sync).catch(() => undefined);
    if (!wasShared) await requireClearedHistory(sync);
    const listening = await this.embeddedHost.listen(address);
    sync.problems.delete('listen');
    if (!wasShared) sync.egress.reconnect();
    await sync.notifier.waitUntil(() => sync.host.connection.isOnline, { timeoutMs: HOST_SWITCH_TIMEOUT_MS });
    return listening;
  }

  async getInvite(rotate: boolean): Promise<string> {
    if (!this.invite) return this.embeddedHost.invite(rotate);
    if (rotate) throw new UserError('Only the host can rotate the invite. Run this on its machine.');
    return this.invite;
  }

  async join(inviteText: string, signal: AbortSignal): Promise<{ address: string; machines: string[] }> {
    const invite = formatInvite(parseInvite(inviteText));
    const { sync } = this;
    if (this.embeddedHost.address)
      throw new UserError('This machine is hosting a hive. Run `hive leave` first.');
    await this.prepareForSharing();
    if (sync.repoState.pause) throw new UserError(`${sync.repoState.pause}. Finish that, then join.`);
    this.serverUrl = (await this.repository.readSettings()).serverUrl;
    const address = this.getHostAddress(invite);
    await flushPendingSaves(sync);
    await joinHost(sync, this.createConnector(invite), address);
    this.stateDirectory.writeFile('invite', (this.invite = invite));
    sync.ledger.append({ kind: 'machine', actor: sync.settings.user, text: 'joined' });
    await sync.notifier.waitUntil(() => sync.branchState.isCaughtUp || sync.branchState.isStandalone, {
      signal,
    });
    return {
      address,
      machines: [...sync.host.peers.keys()].map((id) => sync.names.formatMachine(id)),
    };
  }

  async leave(): Promise<void> {
    const { sync } = this;
    if (this.view.role === 'alone' && !sync.problems.delete('listen'))
      throw new UserError('This machine is in no team, so there is nothing to leave.');
    await synchronize(sync, { signal: AbortSignal.timeout(HOST_SWITCH_TIMEOUT_MS) }).catch(() => undefined);
    sync.ledger.append({ kind: 'machine', actor: sync.settings.user, text: 'left' });
    await sync.ledger.send();
    sync.egress.send({ type: 'leave' });
    await sync.egress.waitForRoundTrip();
    this.stateDirectory.writeFile('invite', (this.invite = undefined));
    await this.embeddedHost.stopListening();
    sync.egress.connect(this.createConnector(undefined));
    await sync.notifier.waitUntil(() => sync.host.connection.isOnline, { timeoutMs: HOST_SWITCH_TIMEOUT_MS });
  }

  private async prepareForSharing(): Promise<void> {
    if (this.repository.objectFormat !== 'sha1')
      throw new UserError(
        'Teams need a SHA-1 repo, and this one uses SHA-256. It can only be mounted alone.',
      );
    await this.sync.reporter.loadRootCommits();
  }

  private createConnector(invite: string | undefined): Connect {
    return invite
      ? () => connectByInvite(invite, this.serverUrl ?? undefined)
      : () => this.embeddedHost.connect();
  }

  private getHostAddress(invite: string): string {
    return this.serverUrl ?? parseInvite(invite).addresses[0]!;
  }
}
