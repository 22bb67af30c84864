// SPDX-License-Identifier: GPL-2.0

/** Sleeps below a known chain of calls, in a thread named "waiter". */
class Waiter {
	static void inner() {
		System.out.println("ready");
		for (;;)
			java.util.concurrent.locks.LockSupport.park();
	}

	static void outer() {
		inner();
	}

	public static void main(String[] arguments) {
		new Thread(Waiter::outer, "waiter").start();
	}
}
