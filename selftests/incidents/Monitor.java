// SPDX-License-Identifier: GPL-2.0
// One thread sleeps in a synchronized block, and four others wait to enter it.
public class Monitor {
	static synchronized void update() {
		try {
			Thread.sleep(Long.MAX_VALUE);
		} catch (InterruptedException e) {
			System.exit(1);
		}
	}

	public static void main(String[] args) throws Exception {
		new Thread(Monitor::update, "owner").start();
		Thread.sleep(200);
		for (int i = 0; i < 4; i++)
			new Thread(Monitor::update, "handler-" + i).start();
		Thread.sleep(200);
		new java.io.File("ready").createNewFile();
	}
}
