package cli_test

import "testing"

func TestScanSaysWhatItNeeds(t *testing.T) {
	sh := newShell(t, nil)
	_, stderr := sh.run(2, "scan")
	stderr.has("N8N_API_URL")
	_, stderr = sh.run(2, "scan --format sarif --host example.com")
	stderr.has("not uses")
}
