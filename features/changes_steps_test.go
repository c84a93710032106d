//go:build linux

package features

import (
	"fmt"
	"regexp"
)

// describeWorkspace prints each path with its kind, mode and content, and how git sees the repository. It leaves out
// what a tool rebuilds, git's objects, to which undo only adds, and the index, which git status rewrites.
const describeWorkspace = `
leave='-name .venv -o -name node_modules -o -path ./.git/objects -o -path ./.git/index'
find . \( $leave \) -prune -o -printf '%p %y %m %l\n' | sort
find . \( $leave \) -prune -o -type f -print0 | sort -z | xargs -0 sha256sum
if test -d .git; then git ls-files --stage; git log --all --stat; fi`

const realRepository = `set -e
git init -q; git config user.name a; git config user.email a@example.org
printf '%s\n' .env .venv node_modules '*.db' gate > .gitignore
mkdir lib
for n in 1 2 3 4 5; do
	printf 'package lib\nvar  V%s=%s\n' $n $n > lib/$n.go; echo $n > version
	git add .; git commit -qm "Step $n"
done
echo unsaved >> src/f1.py; echo draft > draft.md; echo MODE=test > .env; rm gate
python3 -c "import sqlite3; sqlite3.connect('app.db').executescript('create table users(name); insert into users values (1)')"
python3 -m venv --without-pip .venv
mkdir -p node_modules/pad; echo 'module.exports = 1' > node_modules/pad/index.js`

func init() {
	stepGroups = append(stepGroups, func(w *world) steps {
		changes := func() (map[string]any, error) {
			if err := w.await(); err != nil {
				return nil, err
			}
			found, _ := w.answer.result["changes"].(map[string]any)
			return found, nil
		}
		return steps{
			"a repository with commits, unsaved work, a database, a virtualenv and node_modules": func() error { return w.check(realRepository) },

			"the workspace is remembered": func() error { return w.check("{ " + describeWorkspace + "; } > ../before") },
			"the workspace is as it was":  func() error { return w.check("{ " + describeWorkspace + "; } | diff ../before -") },
			"the change is remembered as NAME": func(name string) error {
				found, err := changes()
				if err != nil {
					return err
				}
				w.values[name] = fmt.Sprint(found["id"])
				return expect(regexp.MustCompile(`^[0-9a-f]+$`).MatchString(w.values[name]), "the changes are %v", found)
			},
			"the host got COUNT created paths": func(count int) error {
				found, err := changes()
				if err != nil {
					return err
				}
				paths, _ := found["created"].([]any)
				return expect(len(paths) == count, "it got %d", len(paths))
			},
		}
	})
}
