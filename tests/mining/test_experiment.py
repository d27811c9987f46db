def test_both_kinds_reach_the_report_and_the_harbor_export(mined, workspace):
    stale = mined.json("artifacts/shop/out_of_sync.json")[0]["instance_id"]
    workspace.copy_of(mined)
    for agent in ("reference", "noop"):
        workspace.write(f"experiments/{agent}.yml", f"agent: {agent}\nbenchmarks: [shop/shop.core.get, shop/{stale}]\n")
    workspace.run("experiment:reference", "experiment:noop", "report")
    trials = workspace.json("artifacts/report.json")["trials"]
    scores = sorted((each["grade"]["instance"], each["grade"]["test_pass_rate"]) for each in trials)
    assert scores == [(stale, 0), (stale, 1), ("shop.core.get", 0), ("shop.core.get", 1)]
    workspace.run("export", "shop", "--format", "harbor", "--out", "harbor")
    kinds = [line for file in workspace.root.glob("harbor/*/task.toml") for line in file.read_text().splitlines()]
    assert (kinds.count('kind = "functions"'), kinds.count('kind = "out-of-sync"')) == (10, 6)
