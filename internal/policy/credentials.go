package policy

import (
	"os"
	"path/filepath"
	"strings"
)

// providerKeys is the default of env_deny.
var providerKeys = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AZURE_OPENAI_API_KEY",
	"CEREBRAS_API_KEY", "CO_API_KEY", "COHERE_API_KEY", "DASHSCOPE_API_KEY", "DEEPSEEK_API_KEY", "FIREWORKS_API_KEY",
	"GEMINI_API_KEY", "GOOGLE_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "MOONSHOT_API_KEY", "OPENAI_ADMIN_KEY",
	"OPENAI_API_KEY", "OPENROUTER_API_KEY", "PERPLEXITY_API_KEY", "TOGETHER_API_KEY", "XAI_API_KEY",
}

// credentials is the default of hidden. It leaves out the files that a tool cannot start without, such as ~/.npmrc.
var credentials = withMoved([]string{
	"~/.ssh", "~/.gnupg", "~/.netrc", "~/.password-store", "~/.local/share/keyrings", "~/.config/op", "~/.config/sops/age", "~/.vault-token",
	"~/.git-credentials", "~/.config/git/credentials", "~/.config/gh", "~/.config/hub", "~/.config/glab-cli",
	"~/.aws", "~/.azure", "~/.config/gcloud", "~/.oci", "~/.config/doctl", "~/.s3cfg", "~/.config/rclone", "~/.databrickscfg",
	"~/.kube", "~/.docker/config.json", "~/.config/containers/auth.json", "~/.terraform.d/credentials.tfrc.json",
	"~/.pgpass", "~/.my.cnf", "~/.mylogin.cnf",
	"~/.pypirc", "~/.cargo/credentials", "~/.cargo/credentials.toml", "~/.gem/credentials", "~/.local/share/gem/credentials",
	"~/.cache/huggingface/token", "~/.cache/huggingface/stored_tokens", "~/.huggingface/token", "~/.kaggle",
	"~/.claude/.credentials.json", "~/.codex/auth.json", "~/.gemini/oauth_creds.json", "~/.config/github-copilot", "~/.local/share/opencode/auth.json",
	"~/.mozilla", "~/.config/google-chrome", "~/.config/chromium",
})

// withMoved adds the places to which the user's variables have moved some of the paths.
func withMoved(paths []string) []string {
	for _, path := range paths {
		for _, move := range [][2]string{
			{"~/.config/", "XDG_CONFIG_HOME"}, {"~/.local/share/", "XDG_DATA_HOME"}, {"~/.cache/", "XDG_CACHE_HOME"},
			{"~/.cache/huggingface/", "HF_HOME"}, {"~/.cargo/", "CARGO_HOME"},
		} {
			if rest, found := strings.CutPrefix(path, move[0]); found && filepath.IsAbs(os.Getenv(move[1])) {
				paths = append(paths, filepath.Join(os.Getenv(move[1]), rest))
			}
		}
	}
	return paths
}
