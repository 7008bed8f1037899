// Syncthing 2, tuned for latency, with all outbound connections to public services disabled.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { requireIsolation } from './isolation.js';
import { PEERS_DIRECTORY, waitUntil } from './scratch.js';

const PREFIX = join(PEERS_DIRECTORY, 'syncthing');
const PROGRAM = join(PREFIX, 'bin/syncthing');
const FIRST_PORT = 22000;
const OPTIONS = {
  globalAnnounceEnabled: false,
  localAnnounceEnabled: false,
  relaysEnabled: false,
  natEnabled: false,
  stunKeepaliveStartS: 0,
  urAccepted: -1,
  crashReportingEnabled: false,
  autoUpgradeIntervalH: 0,
  startBrowser: false,
  setLowPriority: false,
};

export function installSyncthing(isSelected) {
  if (!isSelected('syncthing') || existsSync(PROGRAM)) return;
  if (spawnSync('micromamba', ['--version']).error)
    throw new Error(
      `Syncthing 2 is missing. Put micromamba on the PATH, or the program from https://syncthing.net/downloads at ${PROGRAM}.`,
    );
  console.error(`Installing Syncthing into ${PREFIX}.`);
  const source = ['--override-channels', '-c', 'conda-forge', 'syncthing>=2,<3'];
  execFileSync('micromamba', ['create', '-qy', '-p', PREFIX, ...source], { stdio: ['ignore', 2, 2] });
}

/**
 * Starts one instance for each of `directories`, sharing one Syncthing folder, and waits for their initial
 * scans.
 */
export async function startSyncthingInstances(scratch, directories) {
  requireIsolation();
  const devices = directories.map((directory, index) => {
    const home = `${directory}-home`;
    scratch.run(PROGRAM, ['generate', '--home', home, '--no-port-probing']);
    const id = scratch.run(PROGRAM, ['device-id', '--home', home]).trim();
    return { directory, home, id, address: `tcp://127.0.0.1:${FIRST_PORT + index}` };
  });
  const servers = [];
  // Start sequentially: simultaneous connection attempts can both fail and then wait for the retry interval.
  for (const device of devices) {
    writeConfig(device, devices);
    const flags = ['--no-browser', '--no-restart', '--no-upgrade'];
    const server = scratch.startServer(PROGRAM, ['serve', '--home', device.home, ...flags]);
    await waitUntil(() => server.readOutput().includes('Completed initial scan'));
    servers.push(server);
  }
  return servers;
}

function writeConfig({ directory, home, address }, devices) {
  const file = join(home, 'config.xml');
  const generatedConfig = readFileSync(file, 'utf8');
  const options = Object.entries({ ...OPTIONS, listenAddress: address });
  writeFileSync(
    file,
    `${/<configuration .*>/.exec(generatedConfig)[0]}
      <folder id="bench" path="${directory}" fsWatcherEnabled="true" fsWatcherDelayS="0.01">
        ${devices.map(({ id }) => `<device id="${id}"/>`).join('')}
        <pullerDelayS>0</pullerDelayS>
      </folder>
      ${devices.map((peer) => `<device id="${peer.id}"><address>${peer.address}</address></device>`).join('')}
      <gui enabled="false"/>
      <options>${options.map(([name, value]) => `<${name}>${value}</${name}>`).join('')}</options>
    </configuration>`,
  );
}
