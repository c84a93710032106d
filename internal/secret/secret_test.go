package secret

import "testing"

func TestHide(t *testing.T) {
	env := []string{
		"GH_TOKEN=abcdef", "Db_Password=abcdefgh", "MYSQL_PWD=hunter2!", "AWS_ACCESS_KEY=AKIA1234", "SHORT_TOKEN=true",
		"PWD=/srv/app", "SSH_AUTH_SOCK=/run/agent", "KEY_FILE=server.pem", "MONKEY=banana",
	}
	for text, want := range map[string]string{
		"curl -H Bearer:abcdef -u me:abcdefgh": "curl -H Bearer:$GH_TOKEN -u me:$Db_Password",
		"mysql -phunter2! AKIA1234":            "mysql -p$MYSQL_PWD $AWS_ACCESS_KEY",
		"true /srv/app /run/agent":             "true /srv/app /run/agent",
		"server.pem banana":                    "server.pem banana",
	} {
		if got := Hide(text, env); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
