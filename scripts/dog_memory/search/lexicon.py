"""Words that people use all day, whatever the subject.

A small store cannot show that they are common, so this list does.
"""

from __future__ import annotations

from functools import cache

from dog_memory.search.words import is_unspaced

FILLER, COMMON, TELLING = 0, 1, 2

_FILLER = frozenset(
    """
    able above actually add after against ago agree ahead all allow almost alone along already
    alright although always another answer anybody anymore anyone anything anyway anywhere
    apparently around ask away awesome back bad basically become before begin behind believe
    below best better between big bit both bring call came care certain certainly change check
    come completely continue cool correct couple course currently definitely different done down
    during each easier easily easy either else end enough entire especially even ever every
    everybody everyone everything everywhere exactly example except fair far feel few figure
    finally find fine finish first fix follow forget full get give go goes going gone good got
    great guess happen happy hard hello help hey hi hmm hold honestly hope however idea
    important instead issue keep kind know last later least leave less let like likely little
    look lot love make many matter may maybe mean mind moment more morning most mostly much need
    neither never new next nice no nobody none nope nor not nothing now obviously off often oh
    ok okay old once one ones only onto other otherwise out over own part per perfect perhaps
    pick place plain point possible prefer pretty probably problem proper properly put quick
    quickly quite rather ready real really reason remember right run said same say second see
    seem seen sense set several show simple simply since small somehow someone something
    sometimes somewhere soon sorry sound start still stop stuff suppose sure take talk tell
    thank thanks thing think though thought three through today together told tomorrow totally
    try turn two under understand unless until up upon use useful usual usually via wait want
    way well went whatever whenever whole within without wonder work worth wrong yeah yep yes
    yesterday yet
    """.split()
)
_COMMON = frozenset(
    """
    accept access account across action active actual address affect agent amount app appear
    application apply approach area argument attempt automatic automatically available avoid
    base basic behavior block board body book bottom box break bug build business button card
    carry case catch cause chance choice choose class clean clear click client close code column
    command comment commit common company compare complete config confirm connect consider
    contain content context control convert copy cost count cover create current custom customer
    cut daily data date day deal decide default define delete depend describe description design
    detail determine difference direct directly directory display document double draft drop
    early edit effect empty enable ensure enter entry error event exact exist expect explain
    extra face fact fail false fast feature field file fill final fit five flow folder form
    format forward four free friend front function future general generate group grow half hand
    handle head hear high hit home hour house human implement improve include increase info
    information input inside install instance involve item job join jump key land language large
    late latest lead learn left level life limit line link list live load local log logic long
    lose low main major manage manual manually mark match meeting member mention message method
    middle minute miss mode model money month move multiple name near night normal note notice
    number object offer open option order original output outside page paper particular pass
    past path pay people person piece plan play position prepare present press prevent previous
    print process produce product production program project provide public pull push question
    raise range rate reach read receive recent record reduce refactor release remain remove
    rename repeat replace reply repo report request require response rest result return review
    role room round row rule safe save screen script search section select send separate serve
    server service setting setup share short side sign similar single site size skip slow
    solution solve sort source space special specific specify speed spend split stand standard
    state status stay step store story string structure style success suggest suite summarize
    summary support switch system table task team term test text time title tool top total touch
    track tree true type unit update user value variable various version view walk watch week
    word world write year
    """.split()
)
_CHINESE_FILLER = frozenset(
    """
    一下 一个 一些 一直 不是 不要 不能 为什 么办 也是 什么 今天 他们 以及 但是 你们 使用 可以 可能
    因为 好的 如何 如果 就是 已经 帮我 应该 当前 怎么 怎样 我们 我想 我的 或者 所以 所有 时候 是不
    是否 有没 没有 然后 现在 的时 看一 看看 继续 能不 自己 谢谢 还是 这个 这些 这是 这样 这里 进行
    那个 问题 需要
    """.split()
)


def kind_of(word: str) -> int:
    """For a lower-case word in any of its inflections."""
    if word in _CHINESE_FILLER:
        return FILLER
    if not word.isascii():
        return TELLING if len(word) >= (2 if is_unspaced(word[0]) else 3) else COMMON
    if len(word) == 1 or (word.isdigit() and len(word) < 3):
        return FILLER
    forms = _base_forms(word)
    if not _FILLER.isdisjoint(forms):
        return FILLER
    return TELLING if _COMMON.isdisjoint(forms) else COMMON


# Short forms and spellings: each group is one word.
SAME = """
addr address|admin administrator|app application|arg argument|async asynchronous|attr attribute
auth authn authentication|authz authorization|avg average|bg background|bool boolean|btn button
calc calculate|cert certificate|char character|cmd command|col column|concat concatenate
config conf cfg configuration|conn connection|cred creds credential|ctrl control|ctx context
db database|del delete|dep dependency|dest dst destination|dev development|dict dictionary
diff difference|dir directory folder|doc documentation|dup dupe duplicate|dedupe deduplicate
elem element|env environment|err error|exec execute|expr expression|ext extension|fmt format
fn func function|fs filesystem|gen generate|go golang|i18n internationalization|id identifier
idx index|img image|impl implementation|info information|init initialize|int integer
a11y accessibility|js javascript|k8s kube kubernetes|lang language|len length|lib library
mac macos osx|max maximum|md markdown|mem memory|min minimum|mongo mongodb|ms millisecond
msg message|nav navigation|node nodejs|num number|nvim neovim|obj object|opt option
org organization|param parameter|perf performance|perm permission|pg postgres postgresql psql
pkg package|pref preference|prev previous|proc process|prod production|prop property|py python
rb ruby|ref reference|regex regexp|repo repository|req request|resp response|rm remove|sec second
spec specification|src source|stat statistic|std standard|str string|svc service|sync synchronize
sys system|tf terraform|tmp temp temporary|ts typescript|tx txn transaction|tz timezone
util utility|val value|var variable|ver version|yml yaml|color colour|behavior behaviour
license licence|gray grey|center centre|catalog catalogue
"""
# Words that programmers often use for one another. Chinese ones go by a pair of characters.
SIMILAR = """
delete remove drop erase discard rid wipe purge|clear reset wipe flush empty|strip trim remove
show display print view see list|find search locate lookup grep|create generate make build produce
change modify edit update alter|replace swap substitute|convert transform turn cast
check verify validate test confirm|determine detect check tell identify
get fetch retrieve grab obtain|run execute invoke launch|start launch boot begin
stop kill terminate halt abort cancel|exit quit close leave|undo revert rollback restore
recover restore|copy duplicate clone|move relocate shift|jump navigate go
combine merge join concatenate|split separate divide break|sort order arrange
filter exclude omit skip ignore|hide conceal suppress silence|enable activate allow
disable deactivate prevent block|toggle switch flip|save store persist write|load import read
append add insert|prepend prefix|iterate loop each|repeat retry again|wait sleep delay pause
watch monitor observe|compare diff|count number tally|sum total|size length big large
largest biggest maximum highest|smallest minimum lowest|latest newest recent last
previous prior earlier last|oldest earliest first|random arbitrary shuffle
unique distinct duplicate|empty blank|null nil none undefined|missing absent unset
default fallback|error exception failure crash|bug defect glitch|slow sluggish latency performance
fast quick speed|hang freeze stuck stall|flaky intermittent|stale outdated old|array list
hash dictionary map object|string text|method function|argument parameter|flag option switch
property attribute field key|column field|row record|variable constant|terminal shell console cli
shortcut keybinding hotkey keystroke|window pane split|machine computer laptop|url link address
image picture photo|password credential secret|login signin authenticate
permission privilege access|setting configuration preference|package library gem dependency module
upgrade update bump|install setup|deploy release ship publish|timestamp datetime date time
uppercase capitalize upcase|lowercase downcase|whitespace space blank|contain include
multiple several many|whole entire full|mock stub fake|assert expect|log trace
debug inspect troubleshoot|benchmark measure time profile|schedule cron periodic
concurrent parallel simultaneous|compress zip archive|extract unzip unpack|escape quote
wrap surround|highlight color|resize scale|hover mouseover|click press tap|email mail
help manual documentation|history log|name label|limit restrict cap|reverse invert
nested deep recursive|require mandatory enforce|override overwrite|reload refresh|send post submit
查看 显示 列出 打印|查找 搜索 查询 检索|删除 移除 去掉 清除 清理|修改 更改 改变 编辑|创建 新建 生成
停止 终止 结束 关闭|运行 执行 启动|比较 对比|差异 不同 区别|复制 拷贝|转换 转成|统计 计算 计数
目录 件夹|设置 配置|更新 升级|恢复 还原 撤销|压缩 打包 归档|解压 提取|图片 图像 照片|错误 报错 异常
密码 口令|电脑 主机 机器|磁盘 硬盘|程序 应用 软件|检查 校验 验证|监控 监视|添加 增加|合并 连接
拆分 分割|限制 上限|定时 计划|获取 得到|传输 同步|切换 更换
"""


def others_in(groups: str, word: str) -> set[str]:
    """The words that share a group of SAME or SIMILAR with `word`, in any of its inflections."""
    forms, table = _base_forms(word), _by_word(groups)
    return {other for form in forms & table.keys() for other in table[form]} - forms


@cache
def _by_word(groups: str) -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for group in map(str.split, groups.replace("\n", "|").split("|")):
        for word in group:
            table[word] = table[word] + group if word in table else group
    return table


@cache
def _base_forms(word: str) -> frozenset[str]:
    """`word` and what it could be an inflection of."""
    forms = [word]
    for ending in ("s", "es", "ed", "ing", "ies", "ied", "ly"):
        if word.endswith(ending) and len(word) > len(ending) + 1:
            root = word[: -len(ending)]
            undoubled = root[:-1] if root[-1] == root[-2] else root
            forms += [root + "y"] if ending[:2] == "ie" else [root, root + "e", undoubled]
    return frozenset(forms)
